package compat;

import backtype.storm.utils.Utils;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import shade.storm.org.json.simple.JSONValue;

/** Prints what the jar verb gave it, as JSON. If its first argument is "fail" it exits with 7. */
public final class Echo {
    public static void main(String[] args) {
        Map<String, Object> seen = new HashMap<>();
        seen.put("args", Arrays.asList(args));
        seen.put("conf", Utils.readStormConfig());
        seen.put("jar", System.getProperty("storm.jar"));
        seen.put("classPath", System.getProperty("java.class.path"));
        System.out.println(JSONValue.toJSONString(seen));
        System.exit(args.length > 0 && args[0].equals("fail") ? 7 : 0);
    }
}
