package compat;

import backtype.storm.generated.Nimbus;
import backtype.storm.utils.NimbusClient;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import shade.storm.org.apache.thrift.TApplicationException;
import shade.storm.org.apache.thrift.TException;
import shade.storm.org.apache.thrift.transport.TTransportException;

/** Calls Nimbus through the stock client, and notes each step's outcome. */
final class Transcript {
    interface Action {
        void run() throws Exception;
    }

    final Plain plain = new Plain();
    final Map<String, Object> steps = new TreeMap<>();
    final Set<String> uncalled = new TreeSet<>();
    final Set<String> unthrown = new TreeSet<>();
    final Nimbus.Iface nimbus;

    private final Map<?, ?> conf;
    private NimbusClient client;

    Transcript(Map<?, ?> conf) {
        this.conf = conf;
        for (Method method : Nimbus.Iface.class.getMethods()) {
            uncalled.add(method.getName());
            for (Class<?> declared : method.getExceptionTypes()) {
                if (declared != TException.class) {
                    unthrown.add(method.getName() + " " + declared.getSimpleName());
                }
            }
        }
        nimbus = (Nimbus.Iface) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Nimbus.Iface.class}, (proxy, method, args) -> call(method, args));
    }

    private Object call(Method method, Object[] args) throws Throwable {
        if (client == null) {
            client = NimbusClient.getConfiguredClient(conf, 60_000);
        }
        uncalled.remove(method.getName());
        try {
            return method.invoke(client.getClient(), args);
        } catch (InvocationTargetException e) {
            unthrown.remove(method.getName() + " " + e.getCause().getClass().getSimpleName());
            if (e.getCause() instanceof TTransportException) {
                // Stock Nimbus hangs up on an unchecked exception.
                client.close();
                client = null;
            }
            throw e.getCause();
        }
    }

    /** Notes a reply, or the declared exception. Any other that Nimbus causes is an "error". */
    void ask(String step, Callable<Object> question) throws Exception {
        Object outcome;
        try {
            outcome = plain.of(question.call());
        } catch (TApplicationException | TTransportException e) {
            outcome = "error";
        } catch (TException e) {
            outcome = e.getClass().getSimpleName();
        }
        if (steps.containsKey(step)) {
            throw new IllegalArgumentException("two steps are named " + step);
        }
        steps.put(step, outcome);
    }

    void tell(String step, Action action) throws Exception {
        ask(step, () -> {
            action.run();
            return "ok";
        });
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        Exception last = null;
        for (long start = System.nanoTime(); System.nanoTime() - start < TimeUnit.SECONDS.toNanos(90); Thread.sleep(100)) {
            try {
                if (condition.call()) {
                    return;
                }
            } catch (TException | RuntimeException e) {
                last = e;
            }
        }
        throw new IllegalStateException("waited in vain for " + what, last);
    }
}
