package example;

import backtype.storm.task.TopologyContext;
import backtype.storm.topology.BasicOutputCollector;
import backtype.storm.topology.OutputFieldsDeclarer;
import backtype.storm.topology.base.BaseBasicBolt;
import backtype.storm.tuple.Tuple;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** Counts words in memory. The fields grouping sends each word to one task, so no two tasks share a word. */
final class CountBolt extends BaseBasicBolt {
    private static final long serialVersionUID = 1;

    private final String output;
    private final ConcurrentSkipListMap<String, Long> counts = new ConcurrentSkipListMap<>();
    private transient Progress progress;

    CountBolt(String output) {
        this.output = output;
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {}

    @Override
    public void prepare(Map conf, TopologyContext context) {
        int task = context.getThisTaskId();
        progress = new Progress(output, "counts-" + task, () -> summary(task), this::table);
    }

    @Override
    public void execute(Tuple word, BasicOutputCollector collector) {
        counts.merge(word.getString(0), 1L, Long::sum);
    }

    @Override
    public void cleanup() {
        progress.stop();
    }

    private String summary(int task) {
        long total = counts.values().stream().mapToLong(Long::longValue).sum();
        return "task " + task + " has counted " + total + " words, " + counts.size() + " different";
    }

    private String table() {
        StringBuilder table = new StringBuilder();
        counts.forEach((word, count) -> table.append(word).append('\t').append(count).append('\n'));
        return table.toString();
    }
}
