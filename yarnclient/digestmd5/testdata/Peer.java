import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Base64;
import java.util.Map;
import javax.security.auth.callback.*;
import javax.security.sasl.*;

/** The JDK's side of one exchange. Every line read or written is a message in base64. */
public class Peer {
    static final BufferedReader IN = new BufferedReader(new InputStreamReader(System.in));

    public static void main(String[] args) throws Exception {
        String user = new String(read(), "UTF-8");
        char[] password = new String(read(), "UTF-8").toCharArray();
        CallbackHandler handler = callbacks -> {
            for (Callback c : callbacks) {
                if (c instanceof NameCallback) ((NameCallback) c).setName(user);
                if (c instanceof PasswordCallback) ((PasswordCallback) c).setPassword(password);
                if (c instanceof RealmCallback) ((RealmCallback) c).setText(((RealmCallback) c).getDefaultText());
                if (c instanceof AuthorizeCallback) ((AuthorizeCallback) c).setAuthorized(true);
            }
        };
        if (args[0].equals("server")) {
            SaslServer server = Sasl.createSaslServer("DIGEST-MD5", "svc", "anywhere", Map.of(Sasl.QOP, "auth,auth-int,auth-conf"), handler);
            write(server.evaluateResponse(new byte[0]));
            write(server.evaluateResponse(read()));
            // Under protection, it echoes until the input ends.
            for (String line; (line = IN.readLine()) != null; ) {
                byte[] token = Base64.getDecoder().decode(line), message = server.unwrap(token, 0, token.length);
                write(server.wrap(message, 0, message.length));
            }
        } else {
            SaslClient client = Sasl.createSaslClient(new String[] {"DIGEST-MD5"}, user, "svc", "elsewhere", null, handler);
            write(client.evaluateChallenge(read()));
            client.evaluateChallenge(read());
            write(String.valueOf(client.isComplete()).getBytes());
        }
    }

    static byte[] read() throws Exception {
        return Base64.getDecoder().decode(IN.readLine());
    }

    static void write(byte[] message) {
        System.out.println(Base64.getEncoder().encodeToString(message));
    }
}
