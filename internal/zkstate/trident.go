package zkstate

import (
	"github.com/go-zookeeper/zk"

	"github.com/jstorm-yarn/jstorm-yarn/internal/passwords"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

const tridentUser = "trident"

// TridentPassword opens the cluster's transactional state and nothing else. It
// is not the secret itself, because it sits in a conf that workers may log.
func TridentPassword(secret string) string { return passwords.Derive(secret, tridentUser) }

// TridentLogin is the conf with which workers keep state below TransactionalRoot,
// in nodes that only they and the cluster's owner can use.
func TridentLogin(secret string) stock.Conf {
	owner := zk.DigestACL(zk.PermAll, User, secret)[0]
	return stock.Conf{
		"storm.zookeeper.topology.auth.scheme":  owner.Scheme,
		"storm.zookeeper.topology.auth.payload": tridentUser + ":" + TridentPassword(secret),
		"storm.zookeeper.superACL":              owner.Scheme + ":" + owner.ID,
	}
}
