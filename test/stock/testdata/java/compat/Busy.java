package compat;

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
import java.util.Map;

/** Busy NAME: a trickle of acked tuples in one worker, whose bolt reports one short-lived error. */
@SuppressWarnings("rawtypes")
public final class Busy {
    private static final int ERROR_CODE = 700;
    private static final int ERROR_SECS = 15;

    public static void main(String[] args) throws Exception {
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("source", new Source(), 1);
        builder.setBolt("sink", new Sink(), 1).shuffleGrouping("source");
        Config conf = new Config();
        conf.put("worker.memory.size", 256L << 20);
        StormSubmitter.submitTopology(args[0], conf, builder.createTopology());
    }

    static final class Source extends BaseRichSpout {
        private transient SpoutOutputCollector collector;
        private long n;

        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {
            declarer.declare(new Fields("n"));
        }

        @Override
        public void open(Map conf, TopologyContext context, SpoutOutputCollector collector) {
            this.collector = collector;
        }

        @Override
        public void nextTuple() {
            collector.emit(new Values(++n), n);
            Utils.sleep(100);
        }
    }

    static final class Sink extends BaseBasicBolt {
        @Override
        public void declareOutputFields(OutputFieldsDeclarer declarer) {}

        @Override
        public void prepare(Map conf, TopologyContext context) {
            try {
                context.getZkCluster().report_task_error(context.getTopologyId(), context.getThisTaskId(), "a passing trouble", "warn", ERROR_CODE, ERROR_SECS);
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public void execute(Tuple input, BasicOutputCollector collector) {}
    }
}
