package compat;

import backtype.storm.generated.MonitorOptions;
import backtype.storm.generated.Nimbus;
import backtype.storm.generated.RebalanceOptions;
import java.util.Map;
import java.util.TreeMap;

/** The steps that change a topology. Each notes the call's outcome and the status after it. */
final class Lifecycle {
    private static final int LONG_WAIT = 3600;

    private final Transcript t;
    private final Nimbus.Iface nimbus;
    private final Topologies topologies;

    Lifecycle(Transcript t, Topologies topologies) {
        this.t = t;
        this.topologies = topologies;
        nimbus = t.nimbus;
    }

    void run(String host) throws Exception {
        t.tell("killTopology", () -> nimbus.killTopology("rich"));
        Transcript.await("the kill's wait to end", () -> topologies.status("rich").equals("gone"));
        blacklist(host);
        updates();
        replacements();
        rebalances();
        transitions();
    }

    private void blacklist(String host) throws Exception {
        t.tell("setHostInBlackList", () -> nimbus.setHostInBlackList(host));
        t.ask("blacklisted: supervisors", () -> nimbus.getClusterInfo().get_supervisors_size());
        t.ask("blacklisted: submit", () -> topologies.submit("barred", ""));
        t.tell("removeHostOutBlackList", () -> nimbus.removeHostOutBlackList(host));
        t.tell("removeHostOutBlackList again", () -> nimbus.removeHostOutBlackList(host));
    }

    private void updates() throws Exception {
        String id = topologies.submit("updated", "");
        Blobs blobs = new Blobs(t);
        MonitorOptions off = new MonitorOptions();
        off.set_isEnable(false);
        step("metricMonitor", "updated", () -> nimbus.metricMonitor("updated", off));
        step("update the jar", "updated", () -> nimbus.updateTopology("updated", topologies.upload(Topologies.jar("new")), "{\"mine\":1}"));
        t.ask("update the jar: jar", () -> blobs.read(id + "-stormjar.jar"));
        t.ask("update the jar: conf", () -> Script.setting(nimbus.getTopologyConf(id), "mine"));
        // As the stock command does it, with an upload that is begun and left.
        step("update the conf", "updated", () -> nimbus.updateTopology("updated", nimbus.beginFileUpload(), "{\"mine\":2}"));
        t.ask("update the conf: jar is empty", () -> blobs.read(id + "-stormjar.jar").length == 0);
        t.ask("update the conf: conf", () -> Script.setting(nimbus.getTopologyConf(id), "mine"));
        step("update with no JSON", "updated", () -> nimbus.updateTopology("updated", null, "{"));
        step("update the parallelism", "updated", () -> nimbus.updateTopology("updated", null, Topologies.conf("'topology.acker.executors':2")));
        topologies.remove("updated");
    }

    private void replacements() throws Exception {
        String first = topologies.submit("again", "");
        step("restart", "again", () -> nimbus.restart("again", "{\"mine\":3}"));
        String second = nimbus.getTopologyId("again");
        t.ask("restart: same id", () -> first.equals(second));
        t.ask("restart: conf", () -> Script.setting(nimbus.getTopologyConf(second), "mine"));
        step("restart with no JSON", "again", () -> nimbus.restart("again", "{"));
        step("restart too wide", "again", () -> nimbus.restart("again", Topologies.conf(Topologies.TOO_WIDE)));
        topologies.remove("again");

        String cold = topologies.submit("hot", "");
        String hot = topologies.submit("hot", "'topology.hot.deploy.enable':true");
        t.ask("hot deploy: same id", () -> hot.equals(cold));
        // For ten seconds stock Nimbus may take the name for the old topology's.
        Transcript.await("the old topology to go", () -> nimbus.getClusterInfo().get_topologies_size() == 1 && nimbus.getTopologyId("hot").equals(hot));
        t.ask("hot deploy: status", () -> topologies.status("hot"));
        topologies.remove("hot");
    }

    private void rebalances() throws Exception {
        topologies.submit("scaled", "");
        t.tell("scale up", () -> rebalanceNow("scaled", "'topology.workers':2, 'topology.acker.executors':2, 'topology.bolt.parallelism':{'sink':4}"));
        t.ask("scale up: shape", () -> shape("scaled"));
        t.tell("scale down", () -> rebalanceNow("scaled", "'topology.workers':2, 'topology.bolt.parallelism':{'sink':1}"));
        t.ask("scale down: tasks", () -> nimbus.getClusterInfo().get_topologies().get(0).get_numTasks());
        t.ask("scale down: sinks", () -> shape("scaled").get("sink"));
        topologies.remove("scaled");

        topologies.submitInactive("paused", "");
        t.ask("submitTopologyWithOpts", () -> topologies.status("paused"));
        step("inactive: rebalance to the end", "paused", () -> rebalanceNow("paused", ""));
        nimbus.activate("paused");
        step("rebalance too wide", "paused", () -> rebalanceNow("paused", Topologies.TOO_WIDE));
        topologies.remove("paused");
    }

    private void transitions() throws Exception {
        topologies.submit("doomed", "");
        step("active: activate", "doomed", () -> nimbus.activate("doomed"));
        step("active: deactivate", "doomed", () -> nimbus.deactivate("doomed"));
        step("inactive: deactivate", "doomed", () -> nimbus.deactivate("doomed"));
        step("inactive: update", "doomed", () -> nimbus.updateTopology("doomed", null, "{}"));
        step("inactive: activate", "doomed", () -> nimbus.activate("doomed"));
        step("active: kill", "doomed", () -> topologies.kill("doomed", LONG_WAIT));
        everyAction("killed", "doomed");
        topologies.remove("doomed");

        // Last, since stock Nimbus cannot kill it.
        topologies.submit("moving", "");
        step("active: rebalance", "moving", () -> rebalance("moving", LONG_WAIT, ""));
        everyAction("rebalancing", "moving");
    }

    private void everyAction(String status, String name) throws Exception {
        step(status + ": activate", name, () -> nimbus.activate(name));
        step(status + ": deactivate", name, () -> nimbus.deactivate(name));
        step(status + ": update", name, () -> nimbus.updateTopology(name, null, "{}"));
        step(status + ": rebalance", name, () -> rebalance(name, LONG_WAIT, ""));
        step(status + ": submit", name, () -> topologies.submit(name, ""));
        step(status + ": kill", name, () -> topologies.kill(name, LONG_WAIT));
    }

    private void step(String step, String name, Transcript.Action action) throws Exception {
        t.tell(step, action);
        t.steps.put(step, t.steps.get(step) + ", then " + topologies.status(name));
    }

    private void rebalance(String name, int waitSecs, String settings) throws Exception {
        RebalanceOptions options = new RebalanceOptions();
        options.set_wait_secs(waitSecs);
        options.set_conf(Topologies.conf(settings));
        nimbus.rebalance(name, options);
    }

    private void rebalanceNow(String name, String settings) throws Exception {
        rebalance(name, 0, settings);
        Transcript.await("the rebalance to end", () -> {
            if (!topologies.status(name).equals("REBALANCING")) {
                return true;
            }
            topologies.beat(name);
            return false;
        });
    }

    private Map<String, Integer> shape(String name) throws Exception {
        Map<String, Integer> shape = new TreeMap<>();
        nimbus.getTopologyInfoByName(name).get_components().forEach(c -> shape.put(c.get_name(), c.get_parallel()));
        shape.put("workers", nimbus.getTopologyInfoByName(name).get_topology().get_numWorkers());
        return shape;
    }
}
