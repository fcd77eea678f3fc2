package app;

import backtype.storm.Config;
import backtype.storm.topology.TopologyBuilder;
import com.alibaba.jstorm.esotericsoftware.kryo.Kryo;
import com.alibaba.jstorm.esotericsoftware.kryo.Serializer;
import com.alibaba.jstorm.esotericsoftware.kryo.io.Input;
import com.alibaba.jstorm.esotericsoftware.kryo.io.Output;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Sends each value to a task in its own worker and to one in another. */
public final class Serializers extends Numbers {
    public static void main(String[] args) throws Exception {
        Config conf = Job.conf(args);
        conf.setNumWorkers(2);
        conf.setFallBackOnJavaSerialization(false);
        conf.registerSerialization(Parcel.class);
        conf.registerSerialization(Route.class, RouteSerializer.class);
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("numbers", new Serializers());
        builder.setBolt("print", new Printer(), 2).allGrouping("numbers");
        Job.submit(args, conf, builder);
    }

    /** A component's registrations count for the whole topology. */
    @Override
    public Map<String, Object> getComponentConfiguration() {
        Config conf = new Config();
        conf.registerSerialization(AtomicLong.class);
        return conf;
    }

    @Override
    Object value(int number) {
        Parcel parcel = new Parcel();
        parcel.number.set(number);
        return parcel;
    }

    /** Kryo reads its fields, and the private one of a JDK class, by reflection. */
    public static final class Parcel {
        AtomicLong number = new AtomicLong();
        Route route = new Route("local");

        @Override
        public String toString() {
            return number + " " + route.name;
        }
    }

    public static final class Route {
        final String name;

        Route(String name) {
            this.name = name;
        }
    }

    public static final class RouteSerializer extends Serializer<Route> {
        @Override
        public void write(Kryo kryo, Output output, Route route) {
            output.writeString("serialized");
        }

        @Override
        public Route read(Kryo kryo, Input input, Class<Route> type) {
            return new Route(input.readString());
        }
    }
}
