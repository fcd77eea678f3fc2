package app;

import backtype.storm.StormSubmitter;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.tuple.Tuple;
import java.io.File;
import java.util.Collections;
import java.util.function.UnaryOperator;

/** Calls a class that is only in the lib jar, which is the third argument. */
public final class Libs extends Printer {
    public static void main(String[] args) throws Exception {
        TopologyBuilder builder = Numbers.topology();
        builder.setBolt("print", new Libs()).shuffleGrouping("numbers");
        StormSubmitter.submitTopology(args[0], Job.conf(args), builder.createTopology(), null, Collections.singletonList(new File(args[2])));
    }

    @Override
    @SuppressWarnings("unchecked")
    Object line(Tuple input) throws Exception {
        return ((UnaryOperator<Object>) Class.forName("library.Greeter").newInstance()).apply(input.getValue(0));
    }
}
