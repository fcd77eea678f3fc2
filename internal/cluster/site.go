// Package cluster is what a user does to logical clusters from outside: start,
// find, inspect, call, stop and destroy them.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/localyarn"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/suggest"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
)

// ResourceManager is YARN, or what stands in for it in local mode.
type ResourceManager interface {
	NewApplication(context.Context) (yarnclient.ApplicationID, yarnclient.Resource, error)
	Submit(context.Context, yarnclient.Submission) error
	Application(context.Context, yarnclient.ApplicationID) (yarnclient.Application, error)
	Applications(context.Context, yarnclient.Filter) ([]yarnclient.Application, error)
	Kill(context.Context, yarnclient.ApplicationID) error
	Queue(context.Context, string) (yarnclient.Queue, error)
	Queues(context.Context) ([]yarnclient.Queue, error)
	Nodes(context.Context) ([]yarnclient.Node, error)
}

// Site is a place where a user's clusters run: a Hadoop, or this machine.
type Site struct {
	User string
	// Home is the root of Files.
	Home  string
	Files filestore.Store
	YARN  ResourceManager
	// Hadoop is nil for this machine.
	Hadoop *hadoopconf.Conf

	identity ipc.Identity
}

// Local reports whether the site is this machine.
func (s *Site) Local() bool { return s.Hadoop == nil }

func (s *Site) runningNodes(ctx context.Context) ([]yarnclient.Node, error) {
	nodes, err := s.YARN.Nodes(ctx)
	return slices.DeleteFunc(nodes, func(n yarnclient.Node) bool { return n.State != yarnclient.NodeRunning }), explainYARN(err)
}

func userName() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("%w; set HADOOP_USER_NAME", err)
	}
	return current.Username, nil
}

// LocalSite keeps its files in JSTORM_YARN_HOME, else in the user's state directory.
func LocalSite() (*Site, error) {
	name, err := userName()
	if err != nil {
		return nil, err
	}
	stateHome := cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(os.Getenv("HOME"), ".local", "state"))
	home, err := filepath.Abs(cmp.Or(os.Getenv("JSTORM_YARN_HOME"), filepath.Join(stateHome, "jstorm-yarn")))
	return &Site{User: name, Home: home, Files: filestore.Local(home), YARN: localyarn.Client{Home: home}}, err
}

// HadoopSite is the Hadoop in HADOOP_CONF_DIR. It connects to nothing yet.
func HadoopSite() (*Site, error) {
	conf, err := hadoopconf.FromEnvironment()
	if err != nil {
		return nil, fmt.Errorf("%w; or run without Hadoop, with `cluster start --local`", err)
	}
	return hadoopSite(conf, spec.Kerberos{})
}

// hadoopSite logs in from the named keytab if the user has no other login.
func hadoopSite(conf *hadoopconf.Conf, named spec.Kerberos) (s *Site, err error) {
	s = &Site{Hadoop: conf}
	if s.identity, err = identify(conf, named); err != nil {
		return nil, err
	}
	s.User = s.identity.User
	s.Home = path.Join(cmp.Or(conf.Get("dfs.user.home.dir.prefix"), "/user"), s.User, ".jstorm-yarn")
	if s.YARN, err = yarnclient.NewClientAs(conf, s.identity); err != nil {
		return nil, err
	}
	s.Files, err = filestore.NewHDFS(conf, s.identity, s.Home)
	return s, err
}

func hadoopConfigured() bool { return os.Getenv("HADOOP_CONF_DIR")+os.Getenv("HADOOP_HOME") != "" }

// eachSite visits this machine and then, if there is one, the Hadoop.
func eachSite(visit func(*Site) (stop bool, err error)) error {
	sites := []func() (*Site, error){LocalSite}
	if hadoopConfigured() {
		sites = append(sites, HadoopSite)
	}
	for _, open := range sites {
		site, err := open()
		if err != nil {
			return err
		}
		if stop, err := visit(site); stop || err != nil {
			return err
		}
	}
	return nil
}

// Names lists the user's clusters.
func Names() (names []string, err error) {
	err = eachSite(func(site *Site) (bool, error) {
		found, err := site.names()
		names = append(names, found...)
		return false, err
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

// ErrNoCluster means that the user has no cluster of the name.
var ErrNoCluster = errors.New("there is no cluster")

// Find looks a cluster up by its name. With no name it finds the user's only one.
func Find(name string) (*Cluster, error) { return find(name, (*Site).open) }

// FindLeader is Find for a caller that only calls the leader. It mostly needs
// no HDFS, and so the spec in the record may be out of date.
func FindLeader(ctx context.Context, name string) (*Cluster, error) {
	return find(name, func(site *Site, name string) (*Cluster, error) {
		if c := site.openSpare(ctx, name); c != nil {
			return c, nil
		}
		return site.open(name)
	})
}

func (s *Site) open(name string) (*Cluster, error) {
	record, err := s.load(name)
	return &Cluster{Site: s, Record: record}, err
}

func find(name string, open func(*Site, string) (*Cluster, error)) (found *Cluster, err error) {
	if name == "" {
		if name, err = onlyName(); err != nil {
			return nil, err
		}
	}
	if err := spec.CheckName(name); err != nil {
		return nil, err
	}
	err = eachSite(func(site *Site) (bool, error) {
		c, err := open(site, name)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		found = c
		return true, err
	})
	if found == nil && err == nil {
		names, _ := Names() // only for the hint
		return nil, fmt.Errorf("%w %q; %s%s", ErrNoCluster, name, suggest.Among(name, "clusters", names), hadoopHint())
	}
	return found, err
}

func onlyName() (string, error) {
	names, err := Names()
	switch {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", fmt.Errorf("%w%s; start one with `jstorm-yarn cluster start NAME`", ErrNoCluster, hadoopHint())
	case len(names) > 1:
		return "", fmt.Errorf("you have several clusters: %s; choose one with --cluster or JSTORM_CLUSTER", strings.Join(names, ", "))
	}
	return names[0], nil
}

func hadoopHint() string {
	if hadoopConfigured() {
		return ""
	}
	return " (HADOOP_CONF_DIR is not set, so only local ones are seen)"
}
