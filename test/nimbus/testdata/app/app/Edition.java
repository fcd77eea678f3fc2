package app;

final class Edition {
    static String name() {
        return "first";
    }
}
