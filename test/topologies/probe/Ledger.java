package probe;

import backtype.storm.Config;
import backtype.storm.StormSubmitter;
import backtype.storm.spout.SpoutOutputCollector;
import backtype.storm.task.TopologyContext;
import backtype.storm.topology.BasicOutputCollector;
import backtype.storm.topology.OutputFieldsDeclarer;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.topology.base.BaseBasicBolt;
import backtype.storm.topology.base.BaseRichSpout;
import backtype.storm.tuple.Fields;
import backtype.storm.tuple.Tuple;
import backtype.storm.tuple.Values;
import backtype.storm.utils.Utils;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Map;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A replaying word count that keeps books in DIR: the files emitted, acked and counted-TASK list input ids.
 * New inputs end when DIR/stop exists; replays go on. ledger.go reads the books.
 */
public final class Ledger {
    public static void main(String[] args) throws Exception {
        Config conf = Settings.parse(args, "probe.Ledger NAME DIR [key=value...]", 2);
        String dir = Files.createDirectories(Paths.get(args[1]).toAbsolutePath()).toString();

        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("inputs", new Inputs(dir), 1);
        builder.setBolt("split", new Split(), 2).shuffleGrouping("inputs");
        builder.setBolt("count", new Count(dir), 2).fieldsGrouping("split", new Fields("word"));
        StormSubmitter.submitTopology(args[0], conf, builder.createTopology());
    }

    static final class Inputs extends BaseRichSpout {
        private final String dir;
        // JStorm calls fail on another thread than nextTuple.
        private final Queue<Long> replays = new ConcurrentLinkedQueue<>();
        private transient SpoutOutputCollector collector;
        private transient IdFile emitted;
        private transient IdFile acked;
        private long next;
        private volatile boolean closed;

        Inputs(String dir) {
            this.dir = dir;
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("line", "id"));
        }

        @Override
        public void open(Map conf, TopologyContext context, SpoutOutputCollector collector) {
            this.collector = collector;
            emitted = new IdFile(dir, "emitted");
            acked = new IdFile(dir, "acked");

            TreeSet<Long> unfinished = emitted.read();
            next = unfinished.isEmpty() ? 0 : unfinished.last() + 1;
            unfinished.removeAll(acked.read());
            replays.addAll(unfinished);
        }

        @Override
        public void close() {
            closed = true;
        }

        @Override
        public void nextTuple() {
            Long replay = replays.poll();
            if (replay != null) {
                emit(replay);
                return;
            }
            // JStorm calls this for a second after close, when a successor may have read the books.
            if (!closed && !Files.exists(Paths.get(dir, "stop"))) {
                emitted.append(next);
                emit(next++);
            }
            Utils.sleep(10);
        }

        private void emit(long id) {
            collector.emit(new Values("a" + id % 7 + " b" + id % 11, id), id);
        }

        @Override
        public void ack(Object id) {
            acked.append((Long) id);
        }

        @Override
        public void fail(Object id) {
            replays.add((Long) id);
        }
    }

    static final class Split extends BaseBasicBolt {
        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("word", "id"));
        }

        @Override
        public void execute(Tuple input, BasicOutputCollector collector) {
            for (String word : input.getString(0).split(" ")) {
                collector.emit(new Values(word, input.getLong(1)));
            }
        }
    }

    static final class Count extends BaseBasicBolt {
        private final String dir;
        private transient IdFile counted;

        Count(String dir) {
            this.dir = dir;
        }

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {}

        @Override
        public void prepare(Map conf, TopologyContext context) {
            counted = new IdFile(dir, "counted-" + context.getThisTaskId());
        }

        @Override
        public void execute(Tuple word, BasicOutputCollector collector) {
            counted.append(word.getLong(1));
        }
    }
}
