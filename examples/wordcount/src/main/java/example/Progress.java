package example;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports on a task every second, from a thread of its own. */
final class Progress {
    private static final Logger LOG = LoggerFactory.getLogger(Progress.class);

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    /** Logs the summary. */
    Progress(Supplier<String> summary) {
        everySecond(() -> LOG.info(summary.get()));
    }

    /** Logs the summary and, unless dir is null, keeps the content in the file of that name there. */
    Progress(String dir, String name, Supplier<String> summary, Supplier<String> content) {
        this(summary);
        if (dir != null) {
            everySecond(() -> replace(Paths.get(dir, name), content.get()));
        }
    }

    void stop() {
        timer.shutdown();
    }

    private void everySecond(Runnable report) {
        timer.scheduleWithFixedDelay(report, 1, 1, TimeUnit.SECONDS);
    }

    /** Writes by renaming, so that a reader never sees half a file. */
    private static void replace(Path file, String content) {
        Path draft = file.resolveSibling("." + file.getFileName());
        try {
            Files.createDirectories(file.getParent());
            Files.write(draft, content.getBytes(StandardCharsets.UTF_8));
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            LOG.warn("cannot write " + file, e);
        }
    }
}
