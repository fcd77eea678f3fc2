import backtype.storm.generated.Bolt;
import backtype.storm.generated.ComponentCommon;
import backtype.storm.generated.ComponentObject;
import backtype.storm.generated.GlobalStreamId;
import backtype.storm.generated.Grouping;
import backtype.storm.generated.NullStruct;
import backtype.storm.generated.SpoutSpec;
import backtype.storm.generated.StormTopology;
import backtype.storm.generated.StreamInfo;
import backtype.storm.utils.Utils;
import com.alibaba.jstorm.daemon.supervisor.SupervisorInfo;
import com.alibaba.jstorm.schedule.TopologyAssignContext;
import com.alibaba.jstorm.schedule.default_assign.DefaultTopologyScheduler;
import com.alibaba.jstorm.schedule.default_assign.ResourceWorkerSlot;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Scanner;
import java.util.Set;

/**
 * Times the stock scheduler. The arguments are the workers, supervisors, ports
 * of each, and samples. Each input line is a component: its name, its tasks, and
 * the component that it reads or "-". Tasks are numbered in that order.
 *
 * It prints "seconds S" for each sample, then "worker SUPERVISOR TASK..." for each worker.
 */
public class StockPlacement {
    private static final long WARM_UP_NANOS = 12_000_000_000L;
    private static final long SAMPLE_NANOS = 200_000_000L;

    private final Map<Object, Object> conf = new HashMap<>();
    private final StormTopology topology = new StormTopology(new HashMap<>(), new HashMap<>(), new HashMap<>());
    private final Map<Integer, String> components = new HashMap<>();
    private int masterTask;
    private int supervisors;
    private int ports;
    private Set<ResourceWorkerSlot> placed;

    @SuppressWarnings("unchecked")
    public static void main(String[] args) {
        StockPlacement driver = new StockPlacement();
        driver.conf.putAll(Utils.readDefaultConfig());
        driver.conf.put("topology.workers", Integer.parseInt(args[0]));
        driver.supervisors = Integer.parseInt(args[1]);
        driver.ports = Integer.parseInt(args[2]);
        for (Scanner in = new Scanner(System.in); in.hasNext(); ) {
            driver.addComponent(in.next(), in.nextInt(), in.next());
        }
        driver.meanSeconds(WARM_UP_NANOS);
        for (int i = 0; i < Integer.parseInt(args[3]); i++) {
            System.out.println("seconds " + driver.meanSeconds(SAMPLE_NANOS));
        }
        for (ResourceWorkerSlot worker : driver.placed) {
            System.out.println("worker " + worker.getNodeId() + " " + worker.getTasks().toString().replaceAll("[\\[\\],]", ""));
        }
    }

    private void addComponent(String name, int tasks, String input) {
        for (int i = 0; i < tasks; i++) {
            components.put(components.size() + 1, name);
        }
        ComponentCommon common = new ComponentCommon(new HashMap<>(), new HashMap<>());
        common.put_to_streams("default", new StreamInfo(Collections.singletonList("word"), false));
        common.set_parallelism_hint(tasks);
        ComponentObject code = ComponentObject.serialized_java(new byte[0]);
        if (name.equals("__topology_master")) {
            masterTask = components.size();
        } else if (name.equals("__acker")) {
            conf.put("topology.acker.executors", tasks);
        } else if (input.equals("-")) {
            topology.put_to_spouts(name, new SpoutSpec(code, common));
        } else {
            common.put_to_inputs(new GlobalStreamId(input, "default"), Grouping.shuffle(new NullStruct()));
            topology.put_to_bolts(name, new Bolt(code, common));
        }
    }

    /** Only the scheduler's own call is timed. It uses up its input, so each call gets a new one. */
    private double meanSeconds(long atLeastNanos) {
        long spent = 0;
        int calls = 0;
        for (; spent < atLeastNanos; calls++) {
            TopologyAssignContext context = newContext();
            long start = System.nanoTime();
            placed = new DefaultTopologyScheduler().assignTasks(context);
            spent += System.nanoTime() - start;
        }
        return spent / 1e9 / calls;
    }

    private TopologyAssignContext newContext() {
        Map<String, SupervisorInfo> cluster = new HashMap<>();
        for (int i = 0; i < supervisors; i++) {
            Set<Integer> free = new HashSet<>();
            for (int port = 0; port < ports; port++) {
                free.add(6800 + port);
            }
            SupervisorInfo supervisor = new SupervisorInfo("host-" + i, "supervisor-" + i, free, conf);
            supervisor.setAvailableWorkerPorts(free);
            cluster.put(supervisor.getSupervisorId(), supervisor);
        }
        TopologyAssignContext context = new TopologyAssignContext();
        context.setTopologyId("placement-1-1");
        context.setAssignType(TopologyAssignContext.ASSIGN_TYPE_NEW);
        context.setRawTopology(topology);
        context.setStormConf(conf);
        context.setCluster(cluster);
        context.setTaskToComponent(components);
        context.setTopologyMasterTaskId(masterTask);
        context.setAllTaskIds(new HashSet<>(components.keySet()));
        context.setDeadTaskIds(new HashSet<>());
        context.setUnstoppedTaskIds(new HashSet<>());
        return context;
    }
}
