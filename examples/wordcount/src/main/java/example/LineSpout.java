package example;

import backtype.storm.spout.SpoutOutputCollector;
import backtype.storm.task.TopologyContext;
import backtype.storm.topology.OutputFieldsDeclarer;
import backtype.storm.topology.base.BaseRichSpout;
import backtype.storm.tuple.Fields;
import backtype.storm.tuple.Values;
import backtype.storm.utils.Utils;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/** Emits the lines that it was built with, and again each one that fails. */
final class LineSpout extends BaseRichSpout {
    private static final long serialVersionUID = 1;

    private final ArrayList<String> lines;
    private final boolean repeat;
    private final String output;

    // JStorm calls ack and fail on another thread than nextTuple.
    private final Queue<Long> failed = new ConcurrentLinkedQueue<>();
    private final AtomicLong acks = new AtomicLong();
    private long next;

    private transient SpoutOutputCollector collector;
    private transient Progress progress;

    /** Emits each line once, as fast as the topology takes them. */
    static LineSpout once(List<String> lines, String output) {
        return new LineSpout(lines, false, output);
    }

    /** Goes round the lines without end, at about a hundred a second. */
    static LineSpout forever(List<String> lines, String output) {
        return new LineSpout(lines, true, output);
    }

    private LineSpout(List<String> lines, boolean repeat, String output) {
        this.lines = new ArrayList<>(lines);
        this.repeat = repeat;
        this.output = output;
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
        declarer.declare(new Fields("line"));
    }

    @Override
    public void open(Map conf, TopologyContext context, SpoutOutputCollector collector) {
        this.collector = collector;
        progress = new Progress(output, "acks", () -> acks + " lines acked", () -> acks + "\n");
    }

    @Override
    public void nextTuple() {
        Long id = failed.poll();
        if (id == null && (repeat || next < lines.size())) {
            id = next++;
        }
        if (id != null) {
            collector.emit(new Values(lines.get((int) (id % lines.size()))), id);
        }
        if (id == null || repeat) {
            Utils.sleep(10);
        }
    }

    @Override
    public void ack(Object id) {
        acks.incrementAndGet();
    }

    @Override
    public void fail(Object id) {
        failed.add((Long) id);
    }

    @Override
    public void close() {
        progress.stop();
    }
}
