package hadoopconf

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// Service is one of the ResourceManager's listeners.
type Service struct{ key, defaultPort string }

var (
	// ClientService takes submissions and answers queries.
	ClientService = Service{"yarn.resourcemanager.address", "8032"}
	// SchedulerService serves application masters.
	SchedulerService = Service{"yarn.resourcemanager.scheduler.address", "8030"}
)

const nameNodePort = "8020"

// NameNodes returns host:port of the default file system's NameNode, or of all
// of them under high availability.
func (c *Conf) NameNodes() ([]string, error) {
	value := c.Get("fs.defaultFS")
	if !strings.Contains(value, "/") && value != "local" {
		value = "hdfs://" + value // an old form that Hadoop still takes
	}
	uri, err := url.Parse(value)
	if err != nil || uri.Scheme != "hdfs" || uri.Hostname() == "" {
		return nil, fmt.Errorf("fs.defaultFS is %q: set it to hdfs://HOST:PORT or hdfs://NAMESERVICE in core-site.xml", c.Get("fs.defaultFS"))
	}
	ids := c.List("dfs.ha.namenodes." + uri.Hostname())
	if len(ids) == 0 {
		return appendAddress(nil, "fs.defaultFS", uri.Host, nameNodePort)
	}
	var addresses []string
	for _, id := range ids {
		key := "dfs.namenode.rpc-address." + uri.Hostname() + "." + id
		if addresses, err = appendAddress(addresses, key, c.Get(key), nameNodePort); err != nil {
			return nil, err
		}
	}
	return addresses, nil
}

// ResourceManagers returns host:port of a service on the ResourceManager, or on
// all of them under high availability.
func (c *Conf) ResourceManagers(service Service) ([]string, error) {
	if !c.Bool("yarn.resourcemanager.ha.enabled") {
		return appendAddress(nil, service.key, c.Get(service.key), service.defaultPort)
	}
	const idsKey = "yarn.resourcemanager.ha.rm-ids"
	ids := c.List(idsKey)
	if len(ids) == 0 {
		return nil, fmt.Errorf("yarn.resourcemanager.ha.enabled is true: set %s in yarn-site.xml too", idsKey)
	}
	var addresses []string
	for _, id := range ids {
		key, hostKey := service.key+"."+id, "yarn.resourcemanager.hostname."+id
		var err error
		if addresses, err = appendAddress(addresses, key+" or "+hostKey, cmp.Or(c.Get(key), c.Get(hostKey)), service.defaultPort); err != nil {
			return nil, err
		}
	}
	return addresses, nil
}

// appendAddress adds value, the setting of key, in the form host:port.
func appendAddress(addresses []string, key, value, defaultPort string) ([]string, error) {
	uri, err := url.Parse("//" + value)
	if err != nil || uri.Hostname() == "" || uri.Host != value {
		return nil, fmt.Errorf("%s is %q in the Hadoop configuration: set it to HOST or HOST:PORT", key, value)
	}
	if uri.Port() == "" {
		value = strings.TrimSuffix(value, ":") + ":" + defaultPort
	}
	return append(addresses, value), nil
}
