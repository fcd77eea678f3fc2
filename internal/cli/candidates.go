package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jstorm-yarn/jstorm-yarn/internal/cluster"
	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/status"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// pathKinds are the arguments and flags that the shell completes as files.
var pathKinds = []string{"FILE", "DIR", "JAR", "ARGUMENT", "CONF", "CONFIG", "BINARY", "INCLUDE-JARS"}

// candidates finds what may be typed next. A prompt has no room for an error,
// so what cannot be looked up has none.
type candidates struct {
	cmd    *cobra.Command
	target *target
	args   []string
}

// kind takes the name of an argument in a usage line, or a flag's in capitals.
func (c candidates) kind(kind string) []string {
	switch kind {
	case "NAME", "CLUSTER":
		names, _ := cluster.Names()
		return names
	case "COMMAND":
		parent, _, _ := c.cmd.Root().Find(c.args)
		return commandNames(parent)
	case "SHELL":
		return slices.Collect(maps.Keys(shells))
	case "QUEUE":
		if site, err := cluster.HadoopSite(); err == nil {
			return site.QueueNames(c.cmd.Context())
		}
	case "TOPOLOGY", "CONTAINER", "HOST", "RACK", "KEY", "SETTING", "OPTION":
		found, err := c.target.find(cluster.Find)
		if err != nil {
			return nil
		}
		defer found.Close()
		return c.inCluster(kind, found)
	case "true|false":
		return strings.Split(kind, "|")
	}
	return nil
}

func (c candidates) inCluster(kind string, found *cluster.Cluster) []string {
	switch kind {
	case "TOPOLOGY":
		summary, err := query(c.cmd, found, (*rpc.Client).GetClusterInfo)
		if err != nil {
			return nil
		}
		return namesOf(summary.Topologies, (*stormthrift.TopologySummary).GetName)
	case "CONTAINER":
		report, _ := found.Status(c.cmd.Context())
		return namesOf(report.Containers, func(c status.Container) string { return c.ID })
	case "HOST":
		nodes, _ := found.Site.YARN.Nodes(c.cmd.Context())
		return namesOf(nodes, func(n yarnclient.Node) string { return n.Host })
	case "RACK":
		nodes, _ := found.Site.YARN.Nodes(c.cmd.Context())
		return namesOf(nodes, func(n yarnclient.Node) string { return n.Rack })
	case "KEY":
		keys, _ := query(c.cmd, found, blobKeys)
		return keys
	}
	conf, _ := remoteConf(c.cmd, found)
	keys := slices.Collect(maps.Keys(conf))
	if kind == "OPTION" {
		return namesOf(keys, func(key string) string { return key + "=" })
	}
	return keys
}

func namesOf[T any](things []T, name func(T) string) (names []string) {
	for _, thing := range things {
		names = append(names, name(thing))
	}
	return names
}
