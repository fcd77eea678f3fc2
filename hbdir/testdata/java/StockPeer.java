import com.alibaba.jstorm.daemon.worker.hearbeat.SyncContainerHb;

/** Beats into the first directory, and prints JStorm's verdict on each of the others. */
public class StockPeer {
    public static void main(String[] dirs) {
        SyncContainerHb peer = new SyncContainerHb();
        peer.setWriteDir(dirs[0]);
        peer.handleWriteDir();
        peer.setTimeoutSeconds(600);
        // JStorm minds a stale beat only once it has seen a fresh one, so one peer reads them all.
        for (int i = 1; i < dirs.length; i++) {
            peer.setReadDir(dirs[i]);
            try {
                peer.handlReadDir();
                System.out.println("alive");
            } catch (RuntimeException e) {
                System.out.println("silent");
            }
        }
    }
}
