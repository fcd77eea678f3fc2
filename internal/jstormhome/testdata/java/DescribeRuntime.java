import backtype.storm.generated.StormTopology;
import backtype.storm.utils.Utils;
import java.io.ObjectStreamClass;

/** Prints the runtime's version, the UID of its topology class, and its defaults as JSON. */
public class DescribeRuntime {
    public static void main(String[] args) {
        System.out.println(Utils.getVersion());
        System.out.println(ObjectStreamClass.lookup(StormTopology.class).getSerialVersionUID());
        System.out.println(Utils.to_json(Utils.readDefaultConfig()));
    }
}
