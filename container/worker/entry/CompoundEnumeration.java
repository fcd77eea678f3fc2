package sun.misc;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;

/** Stands in for a class that JDK 9 removed, and that the stock WorkerClassLoader.getResources needs. */
public final class CompoundEnumeration<E> implements Enumeration<E> {
    private final Iterator<E> elements;

    public CompoundEnumeration(Enumeration<E>[] parts) {
        List<E> all = new ArrayList<>();
        for (Enumeration<E> part : parts) {
            all.addAll(Collections.list(part));
        }
        elements = all.iterator();
    }

    @Override
    public boolean hasMoreElements() {
        return elements.hasNext();
    }

    @Override
    public E nextElement() {
        return elements.next();
    }
}
