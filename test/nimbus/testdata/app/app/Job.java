package app;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import backtype.storm.Config;
import backtype.storm.StormSubmitter;
import backtype.storm.topology.TopologyBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Map;

/** What all these topologies share. Their arguments are NAME and the FILE that they write to. */
final class Job {
    static Config conf(String[] args) {
        Config conf = new Config();
        conf.put("output.file", args[1]);
        conf.put("worker.memory.size", 256L << 20);
        conf.setMessageTimeoutSecs(60);
        return conf;
    }

    static void submit(String[] args, Config conf, TopologyBuilder builder) throws Exception {
        StormSubmitter.submitTopology(args[0], conf, builder.createTopology());
    }

    static void print(Map<?, ?> conf, Object line) {
        try {
            Files.write(Paths.get((String) conf.get("output.file")), (line + "\n").getBytes(StandardCharsets.UTF_8), CREATE, APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
