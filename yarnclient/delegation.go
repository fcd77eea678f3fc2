package yarnclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/internal/pb"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
)

const (
	nameNodeProtocol            = "org.apache.hadoop.hdfs.protocol.ClientProtocol"
	resourceManagerPrincipalKey = "yarn.resourcemanager.principal"
)

// NameNodeConfig describes a connection to a NameNode, but for its address.
func NameNodeConfig(conf *hadoopconf.Conf, as ipc.Identity) (ipc.Config, error) {
	policy, err := ipc.NewPolicy(conf, "dfs.namenode.kerberos.principal")
	if err == nil {
		err = policy.Check(as)
	}
	return ipc.Config{Protocol: nameNodeProtocol, Identity: func() ipc.Identity { return as }, Policy: policy}, err
}

// HDFSToken gets a token for the default file system, which NodeManagers need to
// download resources. It takes a Kerberos login. The ResourceManager renews a
// token that comes with a Submission, and cancels it when the application ends.
func HDFSToken(ctx context.Context, conf *hadoopconf.Conf, as ipc.Identity) (token credentials.Token, err error) {
	config, configErr := NameNodeConfig(conf, as)
	addresses, addressErr := conf.NameNodes()
	request, requestErr := tokenRequest(conf)
	if err := errors.Join(configErr, addressErr, requestErr); err != nil {
		return token, err
	}
	nameNodes := newServers("NameNode", addresses, config)
	defer nameNodes.close()
	var reply pb.TokenReply
	if err := nameNodes.call(ctx, "getDelegationToken", request, &reply); err != nil {
		return token, fmt.Errorf("getting an HDFS token: %w", err)
	}
	if reply.Token == nil {
		return token, errors.New("the NameNode gives no tokens; check that hadoop.security.authentication is as the cluster has it")
	}
	token = decodeToken(reply.Token)
	if uri, err := url.Parse(conf.Get("fs.defaultFS")); err == nil && conf.Get("dfs.ha.namenodes."+uri.Hostname()) != "" {
		token.Service = "ha-hdfs:" + uri.Hostname()
		return token, nil
	}
	token.Service, err = tokenService(conf, addresses)
	return token, err
}

// Token gets a token with which a process that has no Kerberos login can be this
// Client. It is renewed and cancelled as an HDFSToken is.
func (c *Client) Token(ctx context.Context) (token credentials.Token, err error) {
	request, err := tokenRequest(c.conf)
	if err != nil {
		return token, err
	}
	var reply pb.TokenReply
	if err := c.rms.call(ctx, "getDelegationToken", request, &reply); err != nil {
		return token, fmt.Errorf("getting a YARN token: %w", err)
	}
	token = decodeToken(reply.Token)
	token.Service, err = tokenService(c.conf, c.rms.addresses)
	return token, err
}

// tokenRequest names the ResourceManager as renewer. Only its short name counts,
// so any host of a highly available set will do.
func tokenRequest(conf *hadoopconf.Conf) (*pb.TokenRequest, error) {
	addresses, err := conf.ResourceManagers(hadoopconf.ClientService)
	if err != nil {
		return nil, err
	}
	principal := conf.Get(resourceManagerPrincipalKey)
	if principal == "" {
		return nil, errors.New(resourceManagerPrincipalKey + " is not set; use the cluster's own yarn-site.xml")
	}
	host, _, _ := net.SplitHostPort(addresses[0])
	return &pb.TokenRequest{Renewer: ipc.Principal(principal, host)}, nil
}

// tokenService is the name under which Hadoop's Java clients look a token up.
func tokenService(conf *hadoopconf.Conf, addresses []string) (string, error) {
	if !conf.Bool("hadoop.security.token.service.use_ip") {
		return strings.ToLower(strings.Join(addresses, ",")), nil
	}
	var services []string
	for _, address := range addresses {
		resolved, err := net.ResolveTCPAddr("tcp", address)
		if err != nil {
			return "", err
		}
		services = append(services, resolved.String())
	}
	return strings.Join(services, ","), nil
}
