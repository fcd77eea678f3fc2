package compat;

import backtype.storm.generated.ListBlobsResult;
import backtype.storm.generated.Nimbus;
import backtype.storm.generated.SettableBlobMeta;
import backtype.storm.generated.StormTopology;
import backtype.storm.utils.Utils;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import shade.storm.org.apache.thrift.TBaseHelper;

/** The steps that move files and blobs. */
final class Blobs {
    private final Transcript t;
    private final Nimbus.Iface nimbus;

    Blobs(Transcript t) {
        this.t = t;
        nimbus = t.nimbus;
    }

    void run(String topologyId) throws Exception {
        missing();
        own();
        files();
        t.ask("topology's blobs: keys", () -> keys(topologyId));
        t.ask("topology's blobs: jar", () -> read(topologyId + "-stormjar.jar"));
        t.ask("topology's blobs: lib", () -> read(topologyId + "-lib-extra.jar"));
        t.ask("topology's blobs: conf", () -> (Map<?, ?>) Utils.javaDeserialize(read(topologyId + "-stormconf.ser")));
        t.ask("topology's blobs: code", () -> (StormTopology) Utils.javaDeserialize(read(topologyId + "-stormcode.ser")));
        t.tell("topology's blobs: delete", () -> nimbus.deleteBlob(topologyId + "-lib-extra.jar"));
    }

    private void missing() throws Exception {
        t.ask("no blob: beginUpdateBlob", () -> nimbus.beginUpdateBlob("none"));
        t.ask("no blob: getBlobMeta", () -> nimbus.getBlobMeta("none"));
        t.tell("no blob: setBlobMeta", () -> nimbus.setBlobMeta("none", new SettableBlobMeta()));
        t.ask("no blob: beginBlobDownload", () -> nimbus.beginBlobDownload("none"));
        t.ask("no blob: getBlobReplication", () -> nimbus.getBlobReplication("none"));
        t.ask("no blob: updateBlobReplication", () -> nimbus.updateBlobReplication("none", 2));
        t.tell("no blob: deleteBlob", () -> nimbus.deleteBlob("none"));
        t.tell("no session: uploadBlobChunk", () -> nimbus.uploadBlobChunk("none", ByteBuffer.allocate(1)));
        t.tell("no session: finishBlobUpload", () -> nimbus.finishBlobUpload("none"));
        t.tell("no session: cancelBlobUpload", () -> nimbus.cancelBlobUpload("none"));
        t.ask("no session: downloadBlobChunk", () -> nimbus.downloadBlobChunk("none"));
        t.ask("no session: listBlobs", () -> nimbus.listBlobs("none"));
        t.tell("no session: uploadChunk", () -> nimbus.uploadChunk("none", ByteBuffer.allocate(1)));
        t.tell("no session: finishFileUpload", () -> nimbus.finishFileUpload("none"));
        t.ask("no session: downloadChunk", () -> nimbus.downloadChunk("none"));
        t.tell("no session: finishFileDownload", () -> nimbus.finishFileDownload("none"));
    }

    private void own() throws Exception {
        byte[] large = new byte[3_000_000];
        new Random(1).nextBytes(large);
        t.tell("blob: create", () -> write("mine", nimbus.beginCreateBlob("mine", replication(2)), large));
        t.ask("blob: create again", () -> nimbus.beginCreateBlob("mine", replication(2)));
        t.ask("blob: create with a bad key", () -> nimbus.beginCreateBlob("a/b", replication(2)));
        t.ask("blob: beginBlobDownload", () -> nimbus.beginBlobDownload("mine"));
        t.ask("blob: content", () -> read("mine"));
        t.ask("blob: getBlobMeta", () -> nimbus.getBlobMeta("mine"));
        t.tell("blob: setBlobMeta", () -> nimbus.setBlobMeta("mine", replication(3)));
        t.ask("blob: meta after that", () -> nimbus.getBlobMeta("mine"));
        t.ask("blob: getBlobReplication", () -> nimbus.getBlobReplication("mine"));
        t.ask("blob: updateBlobReplication", () -> nimbus.updateBlobReplication("mine", 2));

        t.tell("blob: update", () -> write("mine", nimbus.beginUpdateBlob("mine"), "second".getBytes()));
        String session = nimbus.beginUpdateBlob("mine");
        nimbus.uploadBlobChunk(session, ByteBuffer.allocate(5));
        t.tell("blob: cancelBlobUpload", () -> nimbus.cancelBlobUpload(session));
        t.ask("blob: content after that", () -> read("mine"));
        t.ask("blob: listed", () -> keys("mine"));
        t.tell("blob: deleteBlob", () -> nimbus.deleteBlob("mine"));
        t.ask("blob: listed after that", () -> keys("mine"));
    }

    private void files() throws Exception {
        String uploaded = Topologies.jarAt(new Topologies(t).upload());
        t.ask("file: download an upload", () -> download(uploaded));
        Path dir = Files.createTempDirectory("compat");
        Path outside = Files.write(dir.resolve("outside"), "outside".getBytes());
        t.ask("file: download from outside the inbox", () -> download(outside.toString()));
        t.tell("file: upload to outside the inbox", () -> nimbus.beginLibUpload(outside.toString()));
        Files.delete(outside);
        Files.delete(dir);
    }

    private byte[] download(String path) throws Exception {
        String session = nimbus.beginFileDownload(path);
        byte[] content = drain(() -> nimbus.downloadChunk(session));
        nimbus.finishFileDownload(session);
        return content;
    }

    byte[] read(String key) throws Exception {
        String session = nimbus.beginBlobDownload(key).get_session();
        return drain(() -> nimbus.downloadBlobChunk(session));
    }

    private static byte[] drain(Callable<ByteBuffer> next) throws Exception {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        for (ByteBuffer chunk = next.call(); chunk.hasRemaining(); chunk = next.call()) {
            content.write(TBaseHelper.byteBufferToByteArray(chunk));
        }
        return content.toByteArray();
    }

    private void write(String key, String session, byte[] content) throws Exception {
        nimbus.uploadBlobChunk(session, ByteBuffer.wrap(content));
        nimbus.finishBlobUpload(session);
        nimbus.createStateInZookeeper(key);
    }

    private Set<String> keys(String prefix) throws Exception {
        Set<String> keys = new TreeSet<>();
        for (ListBlobsResult page = nimbus.listBlobs(""); page.get_keys_size() > 0; page = nimbus.listBlobs(page.get_session())) {
            keys.addAll(page.get_keys());
        }
        keys.removeIf(key -> !key.startsWith(prefix));
        return keys;
    }

    private static SettableBlobMeta replication(int factor) {
        SettableBlobMeta meta = new SettableBlobMeta();
        meta.set_replication_factor(factor);
        return meta;
    }
}
