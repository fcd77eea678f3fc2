package probe;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.TreeSet;

/** A file of ids, one a line. An append is one unbuffered write, so it survives the worker's death. */
final class IdFile {
    private final Path path;

    IdFile(String dir, String name) {
        path = Paths.get(dir, name);
    }

    void append(long id) {
        try {
            Files.write(path, (id + "\n").getBytes(StandardCharsets.UTF_8), CREATE, APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    TreeSet<Long> read() {
        TreeSet<Long> ids = new TreeSet<>();
        try {
            if (Files.exists(path)) {
                Files.readAllLines(path).forEach(line -> ids.add(Long.valueOf(line)));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return ids;
    }
}
