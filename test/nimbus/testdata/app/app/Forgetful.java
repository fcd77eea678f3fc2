package app;

import backtype.storm.Config;
import backtype.storm.task.OutputCollector;
import backtype.storm.task.TopologyContext;
import backtype.storm.topology.OutputFieldsDeclarer;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.topology.base.BaseRichBolt;
import backtype.storm.tuple.Tuple;
import java.util.Map;

/** Neither acks nor fails its inputs, as if they had been lost on the way. */
public final class Forgetful extends BaseRichBolt {
    public static void main(String[] args) throws Exception {
        TopologyBuilder builder = Numbers.topology();
        builder.setBolt("forgetful", new Forgetful()).shuffleGrouping("numbers");
        Config conf = Job.conf(args);
        conf.setMessageTimeoutSecs(2);
        Job.submit(args, conf, builder);
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {}

    @Override
    public void prepare(Map conf, TopologyContext context, OutputCollector collector) {}

    @Override
    public void execute(Tuple input) {}
}
