package app;

import backtype.storm.Config;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.tuple.Tuple;

/** Has the JVM options of a JDK 7 installation, and after them one that every JDK knows. */
public final class OldFlags extends Printer {
    public static void main(String[] args) throws Exception {
        Config conf = Job.conf(args);
        conf.put(Config.TOPOLOGY_WORKER_CHILDOPTS, "-XX:PermSize=64m -XX:MaxPermSize=128m -XX:SurvivorRatio=4 -XX:+UseParNewGC"
                + " -XX:+UseConcMarkSweepGC -XX:+UseCMSInitiatingOccupancyOnly -XX:CMSInitiatingOccupancyFraction=70"
                + " -XX:CMSFullGCsBeforeCompaction=5 -XX:+UseCMSCompactAtFullCollection -XX:CMSMaxAbortablePrecleanTime=5000"
                + " -XX:+PrintGCDetails -XX:+PrintGCDateStamps -Dunit=apples");
        TopologyBuilder builder = Numbers.topology();
        builder.setBolt("print", new OldFlags()).shuffleGrouping("numbers");
        Job.submit(args, conf, builder);
    }

    @Override
    Object line(Tuple input) {
        return input.getValue(0) + " " + System.getProperty("unit");
    }
}
