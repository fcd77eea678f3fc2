package compat;

import backtype.storm.generated.MetricInfo;
import backtype.storm.generated.MetricSnapshot;
import backtype.storm.generated.Nimbus;
import backtype.storm.generated.TaskSummary;
import backtype.storm.generated.TopologyMetric;
import com.alibaba.jstorm.metric.MetaType;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** The steps that upload metrics as a topology master does, and query them as the UI does. */
final class Metrics {
    private static final int CONNECTIONS = 250;

    private final Transcript t;
    private final Nimbus.Iface nimbus;
    private final String id;
    private final TaskSummary task;

    Metrics(Transcript t, String id) throws Exception {
        this.t = t;
        this.id = id;
        nimbus = t.nimbus;
        task = nimbus.getTopologyInfo(id).get_tasks().get(0);
        t.plain.alias("@" + task.get_port() + "@", "@PORT@");
        t.plain.alias(":" + task.get_port(), ":PORT");
    }

    void run() throws Exception {
        Set<String> names = new HashSet<>(Arrays.asList(name("PC", "", 0, "Emitted"), name("PM", "", 0, "SendTps")));
        Transcript.await("the topology to be known", () -> !nimbus.registerMetrics(id, names).isEmpty());
        Map<String, Long> ids = nimbus.registerMetrics(id, names);
        t.ask("registerMetrics", ids::keySet);
        t.ask("registerMetrics: distinct ids", () -> ids.values().stream().filter(n -> n != 0).distinct().count());
        t.ask("registerMetrics: same ids again", () -> nimbus.registerMetrics(id, names).equals(ids));
        t.ask("registerMetrics of none", () -> nimbus.registerMetrics("none-1-1", names));
        t.tell("uploadTopologyMetrics of none", () -> nimbus.uploadTopologyMetrics("none-1-1", minute(1)));
        query("no metrics: ", "none-1-1");

        for (int minute = 1; minute <= 2; minute++) {
            int n = minute;
            nimbus.uploadTopologyMetrics(id, minute(n));
            // Stock Nimbus stores an upload after the call has returned.
            Transcript.await("an upload to show", () -> nimbus.getSummarizedTopologyMetrics(id).size() == n
                    && Arrays.stream(new MetaType[] {MetaType.TASK, MetaType.WORKER, MetaType.NETTY}).allMatch(level -> shows(level, n)));
        }
        query("metrics: ", id);
        t.ask("metrics: getTopologyInfo", () -> nimbus.getTopologyInfo(id).get_metrics());
        t.ask("metrics: getSupervisorWorkersById", () -> nimbus.getSupervisorWorkersById(nimbus.getTopologyTasksToSupervisorIds("rich").get(1)));
        t.ask("metrics: netty pages", () -> {
            Set<String> seen = new TreeSet<>(nimbus.getPagingNettyMetrics(id, "far", 1).get_metrics().keySet());
            int first = seen.size();
            seen.addAll(nimbus.getPagingNettyMetrics(id, "far", 2).get_metrics().keySet());
            return Arrays.asList(first, seen.size(), nimbus.getPagingNettyMetrics(id, "far", 3).get_metrics_size());
        });
    }

    private boolean shows(MetaType level, int minute) {
        try {
            return nimbus.getMetrics(id, level.getT()).get(0).get_metrics().values().stream().anyMatch(w -> w.get(60).get_ts() == 60_000L * minute);
        } catch (Exception e) {
            return false;
        }
    }

    private void query(String prefix, String id) throws Exception {
        for (MetaType level : MetaType.values()) {
            t.ask(prefix + "getMetrics " + level, () -> nimbus.getMetrics(id, level.getT()));
        }
        t.ask(prefix + "getTopologyMetrics", () -> nimbus.getTopologyMetrics(id));
        t.ask(prefix + "getSummarizedTopologyMetrics", () -> nimbus.getSummarizedTopologyMetrics(id));
        t.ask(prefix + "getTaskMetrics", () -> nimbus.getTaskMetrics(id, "source"));
        t.ask(prefix + "getTaskAndStreamMetrics", () -> nimbus.getTaskAndStreamMetrics(id, 1));
        t.ask(prefix + "getNettyMetrics", () -> nimbus.getNettyMetrics(id));
        t.ask(prefix + "getNettyMetricsByHost", () -> nimbus.getNettyMetricsByHost(id, "near"));
        t.ask(prefix + "getPagingNettyMetrics", () -> nimbus.getPagingNettyMetrics(id, "near", 1));
        t.ask(prefix + "getNettyMetricSizeByHost", () -> nimbus.getNettyMetricSizeByHost(id, "far"));
    }

    /** Some names come in one minute only, which shows what an upload replaces and what it adds to. */
    private TopologyMetric minute(int n) {
        MetricInfo netty = info(n, name("NG", "near", 1, "Cache"));
        for (int i = 0; i < CONNECTIONS; i++) {
            netty.get_metrics().putAll(info(n, name("NG", "far", i, "Cache")).get_metrics());
        }
        return new TopologyMetric(
                info(n, name("PC", "", 0, "Emitted"), name("PM", "", 0, "SendTps"), name("PH", "", 0, "ProcessLatency")),
                info(n, name("CC", "source", "0@", "Emitted"), name("CG", "source", "0@", "Only" + n)),
                info(n, name("WG", task.get_host(), task.get_port(), "MemoryUsed"), name("WG", task.get_host(), task.get_port(), "Only" + n)),
                info(n, name("TC", "source", "1@", "Emitted"), name("TC", "capped", "11@", "Acked"), name("TG", "source", "1@", "Only" + n)),
                info(n, name("SC", "source", "1@default", "Emitted"), name("SC", "capped", "11@default", "Acked")),
                netty);
    }

    private String name(String kind, String owner, Object place, String metric) {
        return String.join("@", kind, id, owner, place.toString(), "sys", metric);
    }

    private static MetricInfo info(int minute, String... names) {
        MetricInfo info = new MetricInfo();
        for (String name : names) {
            MetricSnapshot snapshot = new MetricSnapshot(7, 60_000L * minute, "CGMH".indexOf(name.charAt(1)) + 1);
            snapshot.set_longValue(10L * minute);
            snapshot.set_mean(1.5 * minute);
            if (name.charAt(1) == 'H') {
                snapshot.set_points(new byte[8]);
                snapshot.set_pointSize(1);
            }
            info.put_to_metrics(name, Collections.singletonMap(60, snapshot));
        }
        return info;
    }
}
