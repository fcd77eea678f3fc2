package compat;

import backtype.storm.generated.ClusterSummary;
import backtype.storm.generated.Nimbus;
import backtype.storm.generated.NimbusSummary;
import backtype.storm.generated.SupervisorSummary;
import backtype.storm.utils.NimbusClient;
import backtype.storm.utils.Utils;
import java.util.Map;
import java.util.concurrent.Callable;
import shade.storm.org.json.simple.JSONValue;
import shade.storm.org.yaml.snakeyaml.Yaml;

/**
 * Script STORM_YAML leader|follower: makes the same calls of whichever Nimbus
 * the file leads to, and prints the outcomes as one JSON object. It expects two
 * supervisors of four slots on one host, and no worker that runs.
 */
public final class Script {
    public static void main(String[] args) {
        try {
            System.setProperty("storm.conf.file", args[0]);
            Map<?, ?> conf = Utils.readStormConfig();
            Transcript t = new Transcript(conf);
            if (args[1].equals("leader")) {
                leader(t);
            } else {
                follower(t, conf);
            }
            System.out.println(JSONValue.toJSONString(t.steps));
            System.exit(0);
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    private static void leader(Transcript t) throws Exception {
        Nimbus.Iface nimbus = t.nimbus;
        // Stock Nimbus serves at once, but counts itself a follower for 5 s, and as one deletes the blobs of a submit.
        Transcript.await("the leader to take office", () -> {
            NimbusSummary all = nimbus.getClusterInfo().get_nimbus();
            return all.get_nimbusSlaves().stream().noneMatch(s -> s.get_host().equals(all.get_nimbusMaster().get_host()));
        });
        Transcript.await("two supervisors", () -> nimbus.getClusterInfo().get_supervisors_size() == 2);
        t.ask("getNimbusConf", () -> JSONValue.parse(nimbus.getNimbusConf()));
        SupervisorSummary supervisor = nimbus.getClusterInfo().get_supervisors().get(0);
        t.plain.alias(supervisor.get_host(), "HOST");
        nimbus.getClusterInfo().get_supervisors().forEach(s -> t.plain.alias(s.get_supervisorId(), "SUPERVISOR"));

        t.ask("getVersion", nimbus::getVersion);
        t.ask("a supervisor has a log port", () -> supervisor.get_port() > 0);
        t.ask("getStormRawConf", () -> ((Map<?, ?>) new Yaml().load(nimbus.getStormRawConf())).get("worker.memory.size"));
        t.ask("getSupervisorConf", () -> setting(nimbus.getSupervisorConf(supervisor.get_supervisorId()), "worker.memory.size"));
        t.ask("getSupervisorConf of none", () -> setting(nimbus.getSupervisorConf("none"), "worker.memory.size"));
        t.ask("getSupervisorWorkers of none", () -> nimbus.getSupervisorWorkers("127.0.0.99"));
        t.ask("getSupervisorWorkersById of none", () -> nimbus.getSupervisorWorkersById("none"));

        Topologies topologies = new Topologies(t);
        topologies.missing();
        topologies.refused();
        topologies.twoWorkers(supervisor.get_host());
        String id = topologies.described();
        t.ask("getClusterInfo", () -> {
            ClusterSummary summary = nimbus.getClusterInfo();
            summary.get_nimbus().get_nimbusSlaves().clear(); // they have their own part
            return summary;
        });
        new Metrics(t, id).run();
        new Blobs(t).run(id);
        new Lifecycle(t, topologies).run(supervisor.get_host());

        t.ask("methods never called", () -> t.uncalled);
        t.ask("declared exceptions never thrown", () -> t.unthrown);
    }

    private static void follower(Transcript t, Map<?, ?> conf) throws Exception {
        Transcript.await("a follower", () -> t.nimbus.getClusterInfo().get_nimbus().get_nimbusSlaves_size() == 1);
        t.ask("followers", () -> t.nimbus.getClusterInfo().get_nimbus().get_nimbusSlaves());
        String[] address = t.nimbus.getClusterInfo().get_nimbus().get_nimbusSlaves().get(0).get_host().split(":");
        Callable<Nimbus.Client> connect = () -> new NimbusClient(conf, address[0], Integer.parseInt(address[1])).getClient();
        Transcript.await("the follower to serve", () -> connect.call().getVersion() != null);
        t.ask("follower: getClusterInfo", () -> connect.call().getClusterInfo().get_supervisors_size());
    }

    static Object setting(String json, String key) {
        return ((Map<?, ?>) JSONValue.parse(json)).get(key);
    }
}
