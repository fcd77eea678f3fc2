package app;

import backtype.storm.Config;
import backtype.storm.StormSubmitter;
import backtype.storm.drpc.LinearDRPCTopologyBuilder;
import backtype.storm.topology.BasicOutputCollector;
import backtype.storm.topology.OutputFieldsDeclarer;
import backtype.storm.topology.base.BaseBasicBolt;
import backtype.storm.tuple.Fields;
import backtype.storm.tuple.Tuple;
import backtype.storm.tuple.Values;
import backtype.storm.utils.DRPCClient;
import backtype.storm.utils.Utils;
import java.util.Collections;

/** Submits a DRPC function, calls it through the server on this host, and prints the answers. */
public final class Remote extends BaseBasicBolt {
    public static void main(String[] args) throws Exception {
        Config conf = Job.conf(args);
        conf.put(Config.DRPC_SERVERS, Collections.singletonList("127.0.0.1"));
        LinearDRPCTopologyBuilder builder = new LinearDRPCTopologyBuilder(args[0]);
        builder.addBolt(new Remote());
        StormSubmitter.submitTopology(args[0], conf, builder.createRemoteTopology());

        DRPCClient client = new DRPCClient(Utils.readStormConfig(), "127.0.0.1", 4772);
        for (String word : new String[] {"stressed", "drawer"}) {
            Job.print(conf, client.execute(args[0], word));
        }
        client.close();
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
        declarer.declare(new Fields("id", "result"));
    }

    @Override
    public void execute(Tuple input, BasicOutputCollector collector) {
        collector.emit(new Values(input.getValue(0), new StringBuilder(input.getString(1)).reverse().toString()));
    }
}
