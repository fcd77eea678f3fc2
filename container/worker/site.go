// Package worker lays out the files of the stock JStorm worker and builds its
// command line.
package worker

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/jstorm-yarn/jstorm-yarn/hbdir"
	"github.com/jstorm-yarn/jstorm-yarn/internal/jstormhome"
	"github.com/jstorm-yarn/jstorm-yarn/internal/rpc"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormconf"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
)

//go:generate entry/generate.sh

// EntryClass is the main class of every worker.
const EntryClass = "jstormyarn.WorkerEntry"

// jdkPatch is the directory of what the topology class loader needs of JDK 8.
const jdkPatch = "jdk-patch"

var (
	//go:embed entry/jstormyarn/WorkerEntry.class
	entryClass []byte
	//go:embed entry/jstormyarn/NimbusTransport.class
	transportClass []byte
	//go:embed entry/preload.txt
	preloadList []byte
	//go:embed entry/sun/misc/CompoundEnumeration.class
	enumerationClass []byte
	//go:embed logback.xml
	logbackConf []byte
	//go:embed jstat
	jstatScript []byte
)

// Site is the place in which one supervisor's workers run. Everything in Dir is
// a cache, which is written again when it is found missing or changed.
type Site struct {
	Supervisor  string
	Dir, LogDir string
	JavaHome    string
	Runtime     *jstormhome.Home
	// Conf is the cluster's.
	Conf   stock.Conf
	Secret string
	// User is who workers are to a Hadoop that has no login.
	User string
	// Tether is the supervisor's heartbeat directory, by a path that vanishes
	// with the container.
	Tether string
}

func (s *Site) confPath(name string) string { return filepath.Join(s.Dir, "conf", name) }

// localPath is below storm.local.dir, whose layout is the stock worker's.
func (s *Site) localPath(parts ...string) string {
	return filepath.Join(append([]string{s.Dir, "local"}, parts...)...)
}

func (s *Site) topologiesDir() string { return s.localPath("supervisor", "stormdist") }

// WorkersDir holds a directory for each running worker.
func (s *Site) WorkersDir() string { return s.localPath("workers") }

// BeatsDir is the heartbeat directory of a worker.
func (s *Site) BeatsDir(worker string) string {
	return filepath.Join(s.WorkersDir(), worker, "heartbeats")
}

// Prepare writes the files that all workers share.
func (s *Site) Prepare() error {
	conf := stock.Overlay(stormconf.PromptReplay(), s.Conf, stormconf.Tether(), rpc.Conf(s.confPath("jaas.conf")),
		stock.Conf{stormconf.LocalDir: s.localPath(), "storm.thrift.transport": "jstormyarn.NimbusTransport"})
	return errors.Join(
		ensureFile(s.confPath("storm.yaml"), conf.YAML()),
		ensureFile(s.confPath("jaas.conf"), rpc.JAAS(s.Secret)),
		ensureFile(s.confPath("jstormyarn/NimbusTransport.class"), transportClass),
		ensureFile(s.confPath("jstorm.logback.xml"), logbackConf),
		ensureFile(s.confPath("jstormyarn/WorkerEntry.class"), entryClass),
		ensureFile(s.confPath("jstormyarn/preload.txt"), preloadList),
		ensureFile(s.confPath(jdkPatch+"/sun/misc/CompoundEnumeration.class"), enumerationClass),
		ensureFile(s.confPath("bin/jstat"), jstatScript),
		s.Tie())
}

// placeCurator puts the runtime's PromptCurator on the class path. If it has
// none, that of the runtime before an upgrade must go.
func (s *Site) placeCurator(class []byte) error {
	if class == nil {
		return os.RemoveAll(s.confPath(jstormhome.CuratorClass))
	}
	return ensureFile(s.confPath(jstormhome.CuratorClass), class)
}

// withStateLogin lets a topology into the cluster's transactional state. One that
// keeps its state elsewhere gets no login, which would lock that to this cluster.
func (s *Site) withStateLogin(conf stock.Conf) stock.Conf {
	effective := stock.Overlay(s.Conf, conf)
	if text(effective, "transactional.zookeeper.root") != text(s.Conf, stormconf.ZooKeeperRoot)+zkstate.TransactionalRoot {
		return conf
	}
	return stock.Overlay(conf, zkstate.TridentLogin(s.Secret))
}

// Tie points the directory that workers watch at the supervisor's beats.
func (s *Site) Tie() error {
	link := s.localPath("supervisor", "supervisor.heartbeat")
	if target, _ := os.Readlink(link); target == s.Tether {
		return nil
	}
	if err := makeRoom(link); err != nil {
		return err
	}
	return renameio.Symlink(s.Tether, link)
}

// ensureFile replaces a file, in one step, unless it already holds data.
func ensureFile(path string, data []byte) error {
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, data) {
		return nil
	}
	return replaceFile(path, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

// replaceFile does not sync: a cache need not outlive the machine.
func replaceFile(path string, fill func(*os.File) error) error {
	if err := makeRoom(path); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(fill(temp), temp.Chmod(0o700), temp.Close()); err != nil {
		return fmt.Errorf("write %s: %w", filepath.Base(path), err)
	}
	return os.Rename(temp.Name(), path)
}

// makeRoom clears away whatever would stop a rename to path.
func makeRoom(path string) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		return os.RemoveAll(path)
	}
	return hbdir.EnsureDir(filepath.Dir(path))
}
