package app;

import backtype.storm.StormSubmitter;
import backtype.storm.generated.SubmitOptions;
import backtype.storm.generated.TopologyInitialStatus;
import backtype.storm.spout.SpoutOutputCollector;
import backtype.storm.task.TopologyContext;
import backtype.storm.topology.IDynamicComponent;
import backtype.storm.topology.OutputFieldsDeclarer;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.topology.base.BaseRichSpout;
import backtype.storm.utils.Utils;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A spout that prints what happens to it. NAME may list several names, with commas, and a third
 * argument is the initial status.
 */
public final class Diary extends BaseRichSpout implements IDynamicComponent {
    private transient Map<?, ?> conf;
    private volatile boolean running;
    private final AtomicBoolean pausing = new AtomicBoolean();

    public static void main(String[] args) throws Exception {
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("diary", new Diary());
        SubmitOptions options = new SubmitOptions(TopologyInitialStatus.valueOf(args.length > 2 ? args[2] : "ACTIVE"));
        for (String name : args[0].split(",")) {
            StormSubmitter.submitTopology(name, Job.conf(args), builder.createTopology(), options);
        }
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {}

    @Override
    public void open(Map conf, TopologyContext context, SpoutOutputCollector collector) {
        this.conf = conf;
        Job.print(conf, "open " + Edition.name() + " " + conf.get("colour"));
    }

    @Override
    public void nextTuple() {
        if (!running) {
            running = true;
            Job.print(conf, "run");
        }
        Utils.sleep(10);
    }

    @Override
    public void deactivate() {
        // The worker's poll and its watch can both call this. A second sleep would end after an activate.
        if (!pausing.compareAndSet(false, true)) {
            return;
        }
        // Long enough for a call of nextTuple that is under way to end.
        Utils.sleep(200);
        if (running) {
            running = false;
            Job.print(conf, "pause");
        }
        pausing.set(false);
    }

    @Override
    public void update(Map changed) {
        Job.print(conf, "update " + changed.get("colour"));
    }

    @Override
    public void close() {
        // Long enough for a successor that did not wait to open first.
        Utils.sleep(((Number) ((Map) conf).getOrDefault("close.millis", 0)).longValue());
        Job.print(conf, "close");
    }
}
