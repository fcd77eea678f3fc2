package app;

import backtype.storm.spout.SpoutOutputCollector;
import backtype.storm.task.TopologyContext;
import backtype.storm.topology.OutputFieldsDeclarer;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.topology.base.BaseRichSpout;
import backtype.storm.tuple.Fields;
import backtype.storm.tuple.Values;
import backtype.storm.utils.Utils;
import java.util.Map;

/** Emits 1, 2 and 3, once, and prints each that fails, or "acked" when all three are. */
class Numbers extends BaseRichSpout {
    private transient SpoutOutputCollector collector;
    private transient Map<?, ?> conf;
    private int emitted;
    private int acked;

    static TopologyBuilder topology() {
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("numbers", new Numbers());
        return builder;
    }

    Object value(int number) {
        return number;
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
        declarer.declare(new Fields("value"));
    }

    @Override
    public void open(Map conf, TopologyContext context, SpoutOutputCollector collector) {
        this.conf = conf;
        this.collector = collector;
    }

    @Override
    public void nextTuple() {
        if (emitted < 3) {
            emitted++;
            collector.emit(new Values(value(emitted)), emitted);
        }
        Utils.sleep(10);
    }

    @Override
    public void ack(Object id) {
        if (++acked == 3) {
            Job.print(conf, "acked");
        }
    }

    @Override
    public void fail(Object id) {
        Job.print(conf, "failed " + id);
    }
}
