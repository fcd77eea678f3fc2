package library;

import java.util.function.UnaryOperator;

public final class Greeter implements UnaryOperator<Object> {
    @Override
    public Object apply(Object name) {
        return "hello " + name;
    }
}
