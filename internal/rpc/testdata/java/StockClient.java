import backtype.storm.generated.Nimbus;
import backtype.storm.utils.NimbusClient;
import backtype.storm.utils.Utils;
import java.io.*;
import java.nio.ByteBuffer;
import java.util.Map;

/** Calls the Nimbus at HOST PORT once for each line of input, which is a conf in JSON, and prints what it hears. */
@SuppressWarnings("unchecked")
public class StockClient {
    public static void main(String[] args) throws Exception {
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = lines.readLine()) != null; ) {
            Map<Object, Object> conf = Utils.readDefaultConfig();
            conf.putAll((Map<Object, Object>) Utils.from_json(line));
            conf.put("storm.nimbus.retry.times", 0);
            try {
                call(new NimbusClient(conf, args[0], Integer.parseInt(args[1])).getClient());
            } catch (RuntimeException e) {
                System.out.println("refused: " + e.getCause().getMessage());
            }
        }
    }

    private static void call(Nimbus.Client nimbus) throws Exception {
        byte[] chunk = new byte[8_192_000];
        for (int i = 0; i < chunk.length; i++) {
            chunk[i] = (byte) (i % 251);
        }
        nimbus.uploadChunk("jar", ByteBuffer.wrap(chunk));
        for (String name : new String[] {"gone", "plain"}) {
            try {
                nimbus.killTopology(name);
            } catch (Exception e) {
                System.out.println(e);
            }
        }
        System.out.println(nimbus.getVersion());
    }
}
