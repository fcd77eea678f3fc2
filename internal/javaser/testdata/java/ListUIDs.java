import java.io.ObjectStreamClass;
import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** Prints the entry name and serialVersionUID of each serializable class in a jar. */
public class ListUIDs {
    public static void main(String[] args) throws Exception {
        for (JarEntry entry : Collections.list(new JarFile(args[0]).entries())) {
            String name = entry.getName();
            if (!name.endsWith(".class")) {
                continue;
            }
            try {
                String className = name.substring(0, name.length() - ".class".length()).replace('/', '.');
                ObjectStreamClass described = ObjectStreamClass.lookup(Class.forName(className, false, ListUIDs.class.getClassLoader()));
                if (described != null) {
                    System.out.println(name + " " + described.getSerialVersionUID());
                }
            } catch (LinkageError needsAnAbsentLibrary) {
                continue;
            }
        }
        System.exit(0); // static initializers may have started threads
    }
}
