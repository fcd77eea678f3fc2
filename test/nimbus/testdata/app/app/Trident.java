package app;

import backtype.storm.StormSubmitter;
import backtype.storm.tuple.Fields;
import backtype.storm.tuple.Values;
import java.util.Map;
import storm.trident.TridentTopology;
import storm.trident.operation.BaseFilter;
import storm.trident.operation.TridentOperationContext;
import storm.trident.operation.builtin.Count;
import storm.trident.testing.FixedBatchSpout;
import storm.trident.testing.MemoryMapState;
import storm.trident.testing.Split;
import storm.trident.tuple.TridentTuple;

/** Counts words in batches of two lines, and prints each count that a batch commits. */
public final class Trident extends BaseFilter {
    private transient Map<?, ?> conf;

    public static void main(String[] args) throws Exception {
        TridentTopology topology = new TridentTopology();
        topology.newStream(args[0], new FixedBatchSpout(new Fields("line"), 2, new Values("a b"), new Values("a c"), new Values("b a")))
                .each(new Fields("line"), new Split(), new Fields("word"))
                .groupBy(new Fields("word"))
                .persistentAggregate(new MemoryMapState.Factory(), new Count(), new Fields("count"))
                .newValuesStream()
                .each(new Fields("word", "count"), new Trident());
        StormSubmitter.submitTopology(args[0], Job.conf(args), topology.build());
    }

    @Override
    public void prepare(Map conf, TridentOperationContext context) {
        this.conf = conf;
    }

    @Override
    public boolean isKeep(TridentTuple count) {
        Job.print(conf, count.get(0) + " " + count.get(1));
        return true;
    }
}
