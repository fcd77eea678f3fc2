package app;

import backtype.storm.Config;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.tuple.Tuple;

/** Holds a sum back until a tick comes. */
public final class Ticks extends Printer {
    private int sum;
    private int count;

    public static void main(String[] args) throws Exception {
        TopologyBuilder builder = Numbers.topology();
        builder.setBolt("sum", new Ticks()).shuffleGrouping("numbers").addConfiguration(Config.TOPOLOGY_TICK_TUPLE_FREQ_SECS, 1);
        Job.submit(args, Job.conf(args), builder);
    }

    @Override
    Object line(Tuple input) {
        if (!input.getSourceStreamId().equals("__tick")) {
            sum += input.getInteger(0);
            count++;
        } else if (count == 3) {
            count = 0;
            return sum + " on a tick from " + input.getSourceComponent();
        }
        return null;
    }
}
