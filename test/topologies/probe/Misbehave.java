package probe;

import backtype.storm.Config;
import backtype.storm.StormSubmitter;
import backtype.storm.hooks.BaseTaskHook;
import backtype.storm.spout.SpoutOutputCollector;
import backtype.storm.task.TopologyContext;
import backtype.storm.topology.BasicOutputCollector;
import backtype.storm.topology.OutputFieldsDeclarer;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.topology.base.BaseBasicBolt;
import backtype.storm.topology.base.BaseRichSpout;
import backtype.storm.tuple.Fields;
import backtype.storm.tuple.Tuple;
import backtype.storm.utils.Utils;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A topology that moves no tuples and does one bad thing. It has one worker unless topology.workers is given. */
public final class Misbehave {
    private static final String USAGE = "probe.Misbehave NAME crash|child|hog|undeclared-stream|fill [key=value...]";

    enum Mode { CRASH, CHILD, HOG, UNDECLARED_STREAM, FILL }

    public static void main(String[] args) throws Exception {
        Config conf = Settings.parse(args, USAGE, 1);
        Mode mode = mode(args[1]);
        int tasks = 1;
        if (mode == Mode.FILL) {
            // Every task gets the hook, system tasks too, so no placement leaves a worker out.
            conf.put(Config.TOPOLOGY_AUTO_TASK_HOOKS, Collections.singletonList(FillHeap.class.getName()));
            tasks = Utils.getInt(conf.get(Config.TOPOLOGY_WORKERS));
        }
        String stream = mode == Mode.UNDECLARED_STREAM ? "undeclared" : Utils.DEFAULT_STREAM_ID;

        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("idle", new Idle(), 1);
        builder.setBolt("culprit", new Culprit(mode), tasks).shuffleGrouping("idle", stream);
        StormSubmitter.submitTopology(args[0], conf, builder.createTopology());
    }

    private static Mode mode(String name) {
        try {
            return Mode.valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_'));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("unknown mode " + name + "; usage: " + USAGE);
        }
    }

    static final class Idle extends BaseRichSpout {
        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("nothing"));
        }

        @Override
        public void open(Map conf, TopologyContext context, SpoutOutputCollector collector) {}

        @Override
        public void nextTuple() {
            Utils.sleep(100);
        }
    }

    static final class Culprit extends BaseBasicBolt {
        // tail holds all that it reads, and then blocks on a pipe that nobody empties.
        private static final String HOG =
                "for _ in {1..30}; do head -c 100M /dev/zero; sleep 1; done | tail -c 3G | sleep 600";

        private final Mode mode;

        Culprit(Mode mode) {
            this.mode = mode;
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {}

        @Override
        public void prepare(Map conf, TopologyContext context) {
            if (mode == Mode.CRASH) {
                System.err.println("probe: crashing on purpose");
                Runtime.getRuntime().halt(42);
            } else if (mode == Mode.CHILD) {
                // The odd lengths let a test find each by its command line.
                start("sleep", "3601");
                start("setsid", "sleep", "3602");
            } else if (mode == Mode.HOG) {
                start("bash", "-c", HOG);
            }
        }

        @Override
        public void execute(Tuple input, BasicOutputCollector collector) {}

        private static void start(String... command) {
            try {
                new ProcessBuilder(command).start();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Fills the heap to 85%, once in each worker. */
    public static final class FillHeap extends BaseTaskHook {
        private static final int CHUNK = 64 << 10;
        private static final List<byte[]> BALLAST = new ArrayList<>();

        @Override
        public void prepare(Map conf, TopologyContext context) {
            synchronized (BALLAST) {
                if (!BALLAST.isEmpty()) {
                    return;
                }
                Runtime heap = Runtime.getRuntime();
                heap.gc();
                long room = heap.maxMemory() * 85 / 100 - (heap.totalMemory() - heap.freeMemory());
                for (; room > 0; room -= CHUNK) {
                    BALLAST.add(new byte[CHUNK]); // Zeroing touches every page.
                }
                System.err.println("probe: heap filled with " + ((long) BALLAST.size() * CHUNK >> 20) + " MiB");
            }
        }
    }
}
