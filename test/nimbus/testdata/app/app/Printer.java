package app;

import backtype.storm.task.TopologyContext;
import backtype.storm.topology.BasicOutputCollector;
import backtype.storm.topology.OutputFieldsDeclarer;
import backtype.storm.topology.base.BaseBasicBolt;
import backtype.storm.tuple.Tuple;
import java.util.Map;

/** Prints a line for each tuple. */
class Printer extends BaseBasicBolt {
    private transient Map<?, ?> conf;

    /** Null prints nothing. */
    Object line(Tuple input) throws Exception {
        return input.getValue(0);
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {}

    @Override
    public void prepare(Map conf, TopologyContext context) {
        this.conf = conf;
    }

    @Override
    public void execute(Tuple input, BasicOutputCollector collector) {
        Object line;
        try {
            line = line(input);
        } catch (Exception | LinkageError failure) {
            line = failure;
        }
        if (line != null) {
            Job.print(conf, line);
        }
    }
}
