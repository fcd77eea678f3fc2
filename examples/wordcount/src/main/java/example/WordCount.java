package example;

import backtype.storm.Config;
import backtype.storm.StormSubmitter;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.tuple.Fields;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;

/** Counts words: lines, then split, then count. */
public final class WordCount {
    private static final String USAGE = "usage: example.WordCount NAME [--input FILE] [--output DIR] [--workers N]";

    private static final List<String> SENTENCES = Arrays.asList(
            "the rain falls on the roof",
            "the roof sends the rain to the river",
            "the river runs to the sea",
            "the sea sends the rain again");

    public static void main(String[] args) throws Exception {
        if (args.length % 2 == 0 || args[0].startsWith("-")) {
            throw usage("give a name, then options with one value each");
        }
        String input = null;
        String output = null;
        int workers = 2;
        for (int i = 1; i < args.length; i += 2) {
            String value = args[i + 1];
            switch (args[i]) {
                case "--input":
                    input = value;
                    break;
                case "--output":
                    output = Paths.get(value).toAbsolutePath().toString();
                    break;
                case "--workers":
                    if (!value.matches("[1-9][0-9]{0,3}")) {
                        throw usage("--workers takes a number from 1 to 9999, not " + value);
                    }
                    workers = Integer.parseInt(value);
                    break;
                default:
                    throw usage("unknown option " + args[i]);
            }
        }

        LineSpout lines = input == null ? LineSpout.forever(SENTENCES, output) : LineSpout.once(read(input), output);
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("lines", lines, 1);
        builder.setBolt("split", new SplitBolt(), workers).shuffleGrouping("lines");
        builder.setBolt("count", new CountBolt(output), workers).fieldsGrouping("split", new Fields("word"));

        Config conf = new Config();
        conf.setNumWorkers(workers);
        conf.setNumAckers(1);
        conf.setMaxSpoutPending(500);
        conf.put("worker.memory.size", 256L << 20);
        StormSubmitter.submitTopology(args[0], conf, builder.createTopology());
    }

    private static List<String> read(String file) {
        try {
            List<String> lines = Files.readAllLines(Paths.get(file));
            lines.replaceAll(line -> line.replace("\uFEFF", "")); // A byte order mark is no part of a word.
            return lines;
        } catch (IOException e) {
            throw usage("--input takes a readable UTF-8 file: " + e);
        }
    }

    private static IllegalArgumentException usage(String problem) {
        return new IllegalArgumentException(problem + "\n" + USAGE);
    }
}
