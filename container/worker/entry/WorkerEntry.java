package jstormyarn;

import backtype.storm.utils.Utils;
import com.alibaba.jstorm.daemon.worker.Worker;

/**
 * Starts the stock worker. Worker.main does the same, but first sleeps for a second and kills
 * any worker on the host that has its port, whichever cluster owns it.
 *
 * <p>Arguments: topology id, supervisor id, port, worker id, user class path.
 */
public final class WorkerEntry {
    public static void main(String[] args) {
        try {
            int port = Integer.parseInt(args[2]);
            Worker.mk_worker(Utils.readStormConfig(), null, args[0], args[1], port, args[3], args[4]).join();
        } catch (Throwable failure) {
            failure.printStackTrace();
            // Threads that have already started would keep a half-made worker alive.
            Runtime.getRuntime().halt(255);
        }
    }
}
