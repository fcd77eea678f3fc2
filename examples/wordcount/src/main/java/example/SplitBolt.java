package example;

import backtype.storm.task.TopologyContext;
import backtype.storm.topology.BasicOutputCollector;
import backtype.storm.topology.OutputFieldsDeclarer;
import backtype.storm.topology.base.BaseBasicBolt;
import backtype.storm.tuple.Fields;
import backtype.storm.tuple.Tuple;
import backtype.storm.tuple.Values;
import java.util.Map;
import java.util.StringTokenizer;
import java.util.concurrent.atomic.AtomicLong;

/** Splits lines at white space. As a basic bolt, it anchors each word to its line and acks the line. */
final class SplitBolt extends BaseBasicBolt {
    private static final long serialVersionUID = 1;

    private final AtomicLong lines = new AtomicLong();
    private transient Progress progress;

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
        declarer.declare(new Fields("word"));
    }

    @Override
    public void prepare(Map conf, TopologyContext context) {
        progress = new Progress(() -> "task " + context.getThisTaskId() + " has split " + lines + " lines");
    }

    @Override
    public void execute(Tuple line, BasicOutputCollector collector) {
        StringTokenizer words = new StringTokenizer(line.getString(0));
        while (words.hasMoreTokens()) {
            collector.emit(new Values(words.nextToken()));
        }
        lines.incrementAndGet();
    }

    @Override
    public void cleanup() {
        progress.stop();
    }
}
