package app;

import backtype.storm.Config;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.tuple.Tuple;
import java.util.Collections;

/** Runs under the topology class loader, and looks up resources as ServiceLoader does. */
public final class Isolated extends Printer {
    public static void main(String[] args) throws Exception {
        Config conf = Job.conf(args);
        conf.put("topology.enable.classloader", true);
        TopologyBuilder builder = Numbers.topology();
        builder.setBolt("print", new Isolated()).shuffleGrouping("numbers");
        Job.submit(args, conf, builder);
    }

    @Override
    Object line(Tuple input) throws Exception {
        ClassLoader loader = getClass().getClassLoader();
        String name = new String[] {"resources/square.sh", "defaults.yaml", "absent"}[input.getInteger(0) - 1];
        return loader.getClass().getSimpleName() + " finds " + Collections.list(loader.getResources(name)).size() + " " + name;
    }
}
