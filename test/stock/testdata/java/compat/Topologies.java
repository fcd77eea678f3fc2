package compat;

import backtype.storm.generated.KillOptions;
import backtype.storm.generated.MonitorOptions;
import backtype.storm.generated.Nimbus;
import backtype.storm.generated.RebalanceOptions;
import backtype.storm.generated.StormTopology;
import backtype.storm.generated.SubmitOptions;
import backtype.storm.generated.TaskHeartbeat;
import backtype.storm.generated.TopologyInfo;
import backtype.storm.generated.TopologyInitialStatus;
import backtype.storm.generated.TopologyTaskHbInfo;
import backtype.storm.topology.TopologyBuilder;
import backtype.storm.tuple.Fields;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import shade.storm.org.json.simple.JSONValue;

/** The steps that submit topologies and read them back. */
final class Topologies {
    static final String TOO_WIDE = "'topology.workers':20, 'topology.bolt.parallelism':{'sink':20}";

    private final Transcript t;
    private final Nimbus.Iface nimbus;

    Topologies(Transcript t) {
        this.t = t;
        nimbus = t.nimbus;
    }

    void missing() throws Exception {
        t.tell("none: activate", () -> nimbus.activate("none"));
        t.tell("none: deactivate", () -> nimbus.deactivate("none"));
        t.tell("none: killTopology", () -> nimbus.killTopology("none"));
        t.tell("none: killTopologyWithOpts", () -> kill("none", 0));
        t.tell("none: rebalance", () -> nimbus.rebalance("none", new RebalanceOptions()));
        t.tell("none: restart", () -> nimbus.restart("none", null));
        t.tell("none: updateTopology", () -> nimbus.updateTopology("none", null, "{}"));
        t.tell("none: metricMonitor", () -> nimbus.metricMonitor("none", new MonitorOptions()));
        t.tell("none: notifyThisTopologyTasksIsDead", () -> nimbus.notifyThisTopologyTasksIsDead("none-1-1"));
        t.ask("none: getTopologyId", () -> nimbus.getTopologyId("none"));
        t.ask("none: getTopologyInfoByName", () -> nimbus.getTopologyInfoByName("none"));
        t.ask("none: getTopologyTasksToSupervisorIds", () -> nimbus.getTopologyTasksToSupervisorIds("none"));
        t.ask("none: getTopologyInfo", () -> nimbus.getTopologyInfo("none-1-1"));
        t.ask("none: getTopologyConf", () -> nimbus.getTopologyConf("none-1-1"));
        t.ask("none: getTopology", () -> nimbus.getTopology("none-1-1"));
        t.ask("none: getUserTopology", () -> nimbus.getUserTopology("none-1-1"));
    }

    void refused() throws Exception {
        for (String name : new String[] {"a b", "123", "NULL", ""}) {
            t.ask("submit named '" + name + "'", () -> submit(name, ""));
        }
        t.ask("submit a conf that is not JSON", () -> nimbus.submitTopology("bad", upload(), "{", graph("sink", "source")));
        t.ask("submit a reserved component", () -> nimbus.submitTopology("bad", upload(), conf(""), graph("__sink", "source")));
        t.ask("submit with no workers", () -> submit("bad", "'topology.workers':0"));
        t.ask("submit with negative ackers", () -> submit("bad", "'topology.acker.executors':-1"));
        t.ask("submit too wide", () -> submit("wide", TOO_WIDE));
        t.ask("hot deploy of none", () -> submit("none", "'topology.hot.deploy.enable':true"));
        t.ask("submit inactive and badly named", () -> submitInactive("a b", ""));
        t.ask("submit inactive and too wide", () -> submitInactive("wider", TOO_WIDE));

        t.ask("submit a dangling subscription", () -> nimbus.submitTopology("dangling", upload(), conf(""), graph("sink", "nowhere")));
        remove("dangling");
        t.ask("submit a jar that is no archive", () -> nimbus.submitTopology("junk", upload(new byte[100]), conf(""), graph("sink", "source")));
        remove("junk");
        t.ask("submit another storm.local.dir", () -> submit("elsewhere", "'storm.local.dir':'other'"));
        remove("elsewhere");
        String location = upload();
        nimbus.submitTopology("first", location, conf(""), graph("sink", "source"));
        t.ask("submit from a used location", () -> nimbus.submitTopology("second", location, conf(""), graph("sink", "source")));
        t.ask("submit a name in use", () -> submit("first", ""));
        t.ask("submit inactive a name in use", () -> submitInactive("first", ""));
        remove("first");
        remove("second");
    }

    void twoWorkers(String host) throws Exception {
        submit("pair", "'topology.workers':2");
        t.ask("two workers: summary", () -> nimbus.getTopologyInfoByName("pair").get_topology());
        t.ask("two workers: getSupervisorWorkers", () -> nimbus.getSupervisorWorkers(host).get_workers_size());
        remove("pair");
    }

    /** Leaves a topology named "rich" running, and returns its id. */
    String described() throws Exception {
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("source", new Busy.Source(), 1);
        builder.setBolt("capped", new Busy.Sink(), 9).fieldsGrouping("source", new Fields("n"));
        builder.setBolt("ownCap", new Busy.Sink(), 9).globalGrouping("source").setMaxTaskParallelism(2);
        builder.setBolt("unhinted", new Busy.Sink()).localFirstGrouping("source");
        builder.setBolt("withTasks", new Busy.Sink(), 1).allGrouping("source").setNumTasks(2);
        builder.setBolt("overridden", new Busy.Sink(), 1).shuffleGrouping("source");
        StormTopology graph = builder.createTopology();
        graph.get_bolts().get("capped").get_common().set_json_conf(json(
                "'topology.kryo.register':['a.OfBolt', {'a.Other':'a.OtherSerializer'}], 'topology.kryo.decorators':['a.Shared', 'a.BoltDecorator']"));

        String location = upload();
        nimbus.beginLibUpload(location + "/lib/extra.jar");
        send(location + "/lib/extra.jar", jar("lib"));
        String id = nimbus.submitTopology("rich", location, conf("'topology.max.task.parallelism':3, 'topology.acker.executors':2,"
                + "'topology.spout.parallelism':{'source':2}, 'topology.bolt.parallelism':{'overridden':5}, 'topology.lib.name':['extra.jar'],"
                + "'topology.kryo.register':['a.Plain', {'a.Custom':'a.CustomSerializer'}], 'topology.kryo.decorators':['a.Shared'],"
                + "'mine':{'text':'\\u4e2d \\n', 'list':[1, 2.5, true, null], 'big':9007199254740993}"), graph);
        t.ask("submitTopology", () -> id);
        t.ask("getTopologyId", () -> nimbus.getTopologyId("rich").equals(id));
        t.ask("getTopologyConf", () -> JSONValue.parse(nimbus.getTopologyConf(id)));
        t.ask("getTopologyConf keeps a long", () -> ((Map<?, ?>) Script.setting(nimbus.getTopologyConf(id), "mine")).get("big").toString());
        t.ask("getTopology", () -> nimbus.getTopology(id));
        t.ask("getUserTopology", () -> nimbus.getUserTopology(id).get_spouts().keySet());
        t.ask("getTopologyInfo", () -> nimbus.getTopologyInfo(id));
        t.ask("getTopologyTasksToSupervisorIds", () -> nimbus.getTopologyTasksToSupervisorIds("rich"));
        t.ask("task ids", () -> {
            Map<Integer, String> byFirstTask = new TreeMap<>();
            nimbus.getTopologyInfo(id).get_components().forEach(c -> byFirstTask.put(Collections.min(c.get_taskIds()), c.get_name()));
            return String.join(" ", byFirstTask.values());
        });
        t.tell("updateTaskHeartbeat", () -> beat("rich"));
        t.ask("getTopologyInfoByName", () -> nimbus.getTopologyInfoByName("rich"));
        return id;
    }

    /** Speaks for the topology master. */
    void beat(String name) throws Exception {
        TopologyInfo info = nimbus.getTopologyInfoByName(name);
        int master = info.get_components().stream().filter(c -> c.get_name().equals("__topology_master")).findAny().get().get_taskIds().get(0);
        TopologyTaskHbInfo beats = new TopologyTaskHbInfo(info.get_topology().get_id(), master);
        info.get_tasks().forEach(task -> beats.put_to_taskHbs(task.get_taskId(), new TaskHeartbeat((int) (System.currentTimeMillis() / 1000), 42)));
        nimbus.updateTaskHeartbeat(beats);
    }

    String submit(String name, String settings) throws Exception {
        return nimbus.submitTopology(name, upload(), conf(settings), graph("sink", "source"));
    }

    String submitInactive(String name, String settings) throws Exception {
        return nimbus.submitTopologyWithOpts(name, upload(), conf(settings), graph("sink", "source"), new SubmitOptions(TopologyInitialStatus.INACTIVE));
    }

    void kill(String name, int waitSecs) throws Exception {
        KillOptions options = new KillOptions();
        options.set_wait_secs(waitSecs);
        nimbus.killTopologyWithOpts(name, options);
    }

    void remove(String name) throws Exception {
        if (!status(name).equals("gone")) {
            kill(name, 0);
            Transcript.await(name + " to go", () -> status(name).equals("gone"));
        }
    }

    String status(String name) throws Exception {
        return nimbus.getClusterInfo().get_topologies().stream()
                .filter(s -> s.get_name().equals(name)).map(s -> s.get_status()).findAny().orElse("gone");
    }

    /** One worker and short waits, with settings over them. */
    static String conf(String settings) {
        return json("'topology.workers':1, 'topology.message.timeout.secs':1, 'task.cleanup.timeout.sec':1"
                + (settings.isEmpty() ? "" : ", ") + settings);
    }

    private static String json(String singleQuotedMembers) {
        return "{" + singleQuotedMembers.replace('\'', '"') + "}";
    }

    private static StormTopology graph(String bolt, String input) {
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("source", new Busy.Source(), 1);
        builder.setBolt(bolt, new Busy.Sink(), 2).shuffleGrouping(input);
        return builder.createTopology();
    }

    String upload() throws Exception {
        return upload(jar("main"));
    }

    String upload(byte[] jar) throws Exception {
        String location = nimbus.beginFileUpload();
        send(jarAt(location), jar);
        return location;
    }

    static String jarAt(String location) {
        return location + "/stormjar-" + location.substring(location.lastIndexOf('/') + 1) + ".jar";
    }

    private void send(String path, byte[] content) throws Exception {
        nimbus.uploadChunk(path, ByteBuffer.wrap(Arrays.copyOf(content, 10)));
        nimbus.uploadChunk(path, ByteBuffer.wrap(Arrays.copyOfRange(content, 10, content.length)));
        nimbus.finishFileUpload(path);
    }

    static byte[] jar(String entryName) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
            ZipEntry entry = new ZipEntry(entryName);
            entry.setTime(1_500_000_000_000L);
            zip.putNextEntry(entry);
        }
        return bytes.toByteArray();
    }
}
