// Package hadooplogin hands a user's login to a Kerberized Hadoop on to a
// cluster's containers, in their token file.
package hadooplogin

import (
	"context"
	"errors"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/kerberos"
)

// The aliases of the secrets that make up a keytab login.
const (
	principalAlias = "jstorm-yarn.principal"
	keysAlias      = "jstorm-yarn.keytab"
	configAlias    = "jstorm-yarn.krb5.conf"
)

// Grant returns what containers need to act as the user: an HDFS token, and the
// keytab or, if that is nil, a token for the ResourceManager.
func Grant(ctx context.Context, conf *hadoopconf.Conf, as ipc.Identity, keytab *kerberos.Keytab) (credentials.Credentials, error) {
	granted, err := WithNewToken(ctx, conf, as, credentials.Credentials{Secrets: map[string][]byte{}})
	if err != nil {
		return granted, err
	}
	if keytab != nil {
		granted.Secrets = map[string][]byte{principalAlias: []byte(keytab.Principal), keysAlias: keytab.Keys, configAlias: keytab.Config}
		return granted, nil
	}
	yarn, err := yarnclient.NewClientAs(conf, as)
	if err != nil {
		return granted, err
	}
	defer yarn.Close()
	token, err := yarn.Token(ctx)
	granted.Tokens[token.Service] = token
	return granted, err
}

// WithNewToken returns a copy of held in which the HDFS token is a new one.
func WithNewToken(ctx context.Context, conf *hadoopconf.Conf, as ipc.Identity, held credentials.Credentials) (credentials.Credentials, error) {
	token, err := yarnclient.HDFSToken(ctx, conf, as)
	if err != nil {
		return held, err
	}
	fresh := held.Without(credentials.KindHDFS)
	if fresh.Tokens == nil {
		fresh.Tokens = map[string]credentials.Token{}
	}
	fresh.Tokens[token.Service] = token
	return fresh, nil
}

// Logins are a container's identities.
type Logins struct{ HDFS, YARN ipc.Identity }

// Open makes logins of what Grant gave. Without Kerberos they are the user's name.
func Open(conf *hadoopconf.Conf, user string, held credentials.Credentials) (Logins, error) {
	as := ipc.Identity{User: user}
	logins := Logins{as, as}
	if !conf.Kerberos() {
		return logins, nil
	}
	if keys, shipped := held.Secrets[keysAlias]; shipped {
		login, err := kerberos.Keytab{Principal: string(held.Secrets[principalAlias]), Keys: keys, Config: held.Secrets[configAlias]}.Login()
		logins.HDFS.Kerberos, logins.YARN.Kerberos = login, login
		return logins, err
	}
	hdfs, hasHDFS := held.OfKind(credentials.KindHDFS)
	yarn, hasYARN := held.OfKind(credentials.KindRM)
	if !hasHDFS || !hasYARN {
		return logins, errors.New("the container's token file holds neither a keytab nor tokens for HDFS and YARN")
	}
	logins.HDFS.Token, logins.YARN.Token = &hdfs, &yarn
	return logins, nil
}
