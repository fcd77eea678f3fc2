package probe;

import backtype.storm.Config;
import shade.storm.org.yaml.snakeyaml.Yaml;

/** The conf of a probe, whose command line is NAME, one more word, then key=value overrides. */
final class Settings {
    static Config parse(String[] args, String usage, int workers) {
        if (args.length < 2) {
            throw new IllegalArgumentException("usage: " + usage);
        }
        Config conf = new Config();
        conf.setNumWorkers(workers);
        conf.setNumAckers(1);
        conf.setMessageTimeoutSecs(5);
        conf.put("worker.memory.size", 256L << 20);
        for (int i = 2; i < args.length; i++) {
            String[] pair = args[i].split("=", 2);
            if (pair.length != 2) {
                throw new IllegalArgumentException(args[i] + " is not key=value; usage: " + usage);
            }
            conf.put(pair[0], new Yaml().load(pair[1]));
        }
        return conf;
    }
}
