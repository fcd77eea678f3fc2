package app;

import backtype.storm.task.ShellBolt;
import backtype.storm.topology.IRichBolt;
import backtype.storm.topology.OutputFieldsDeclarer;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.tuple.Fields;
import java.util.Map;

/** Squares numbers in resources/square.sh. */
public final class Shell extends ShellBolt implements IRichBolt {
    public static void main(String[] args) throws Exception {
        TopologyBuilder builder = Numbers.topology();
        builder.setBolt("square", new Shell()).shuffleGrouping("numbers");
        builder.setBolt("print", new Printer()).shuffleGrouping("square");
        Job.submit(args, Job.conf(args), builder);
    }

    Shell() {
        super("./square.sh");
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
        declarer.declare(new Fields("square"));
    }

    @Override
    public Map<String, Object> getComponentConfiguration() {
        return null;
    }
}
