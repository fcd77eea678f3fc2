import java.io.File;
import java.nio.file.Files;
import java.util.Properties;
import org.apache.hadoop.minikdc.MiniKdc;
import org.apache.kerby.kerberos.kerb.client.KrbClient;

/** The realm SANDBOX.TEST. Leaves krb5.conf, the keytabs and, last of all, alice's ticket cache in the given directory. */
public class Kdc {
    public static void main(String[] args) throws Exception {
        File dir = new File(args[0]);
        Properties conf = MiniKdc.createConf();
        conf.setProperty(MiniKdc.ORG_NAME, "SANDBOX");
        conf.setProperty(MiniKdc.ORG_DOMAIN, "TEST");
        conf.setProperty(MiniKdc.KDC_BIND_ADDRESS, "127.0.0.1");
        conf.setProperty(MiniKdc.KDC_PORT, "8800");
        MiniKdc kdc = new MiniKdc(conf, dir);
        kdc.start();
        Files.copy(kdc.getKrb5conf().toPath(), new File(dir, "krb5.conf").toPath());
        kdc.createPrincipal(new File(dir, "hadoop.keytab"), "hdfs/localhost", "yarn/localhost", "HTTP/127.0.0.2", "HTTP/127.0.0.3", "HTTP/localhost");
        File keytab = new File(dir, "alice.keytab");
        kdc.createPrincipal(keytab, "alice");

        KrbClient client = new KrbClient(dir);
        client.setKdcHost("127.0.0.1");
        client.setKdcTcpPort(kdc.getPort());
        client.setAllowUdp(false);
        client.init();
        client.storeTicket(client.requestTgt("alice@" + kdc.getRealm(), keytab), new File(dir, "alice.ccache"));
        Thread.currentThread().join();
    }
}
