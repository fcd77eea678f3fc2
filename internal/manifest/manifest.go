// Package manifest is what `cluster start` tells every container about its
// cluster, and how a container is launched with it.
package manifest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormconf"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/ipc"
)

// The names under which a container finds its files.
const (
	BinaryName  = "jstorm-yarn"
	FileName    = "manifest.json"
	RuntimeName = "runtime"
	JDKName     = "jdk"
)

// ApplicationType marks every cluster's application in YARN.
const ApplicationType = "JStorm"

// SecretAlias names the cluster's secret in a container's token file, the one
// place that YARN neither logs nor shows.
const SecretAlias = "jstorm-yarn.secret"

const (
	// carriedAlias names the manifest in a container's token file.
	carriedAlias = "jstorm-yarn.manifest"
	// maxCarried is far below the 1 MiB that YARN may store of an application.
	maxCarried = 64 << 10
)

const (
	roleVariable     = "JSTORM_YARN_ROLE"
	grantVariable    = "JSTORM_YARN_GRANT"
	manifestVariable = "JSTORM_YARN_MANIFEST"
)

// Manifest holds no secret, and nothing that differs between two starts of one
// spec, so that it is staged once.
type Manifest struct {
	Name string    `json:"name"`
	User string    `json:"user"`
	Spec spec.Spec `json:"spec"`
	// ZooKeeper and Root say where the cluster's state is.
	ZooKeeper []string `json:"zookeeper"`
	Root      string   `json:"root"`
	// Home is the root of the file store.
	Home string `json:"home"`
	// Hadoop is the client's Hadoop configuration, or nil in local mode.
	Hadoop map[string]string `json:"hadoop,omitempty"`
	// VirtualRatio is YARN's limit on virtual memory, or zero for none.
	VirtualRatio float64                             `json:"virtual_ratio"`
	Resources    map[string]yarnclient.LocalResource `json:"resources"`
}

// Load reads the manifest of the container whose directory is dir.
func Load(dir string) (Manifest, error) {
	data, err := os.ReadFile(path.Join(dir, FileName))
	if err != nil {
		return Manifest{}, err
	}
	return state.Decode[Manifest](data)
}

// Receive writes the manifest that came among a container's credentials, if it
// did, where YARN would otherwise have put it.
func Receive(dir string, creds credentials.Credentials) error {
	if data, carried := creds.Secrets[carriedAlias]; carried {
		return os.WriteFile(path.Join(dir, FileName), data, 0o600)
	}
	return nil
}

// Local reports whether the cluster runs without Hadoop.
func (m Manifest) Local() bool { return m.Hadoop == nil }

// Files opens the cluster's file store.
func (m Manifest) Files(as ipc.Identity) (filestore.Store, error) {
	if m.Local() {
		return filestore.Local(m.Home), nil
	}
	return filestore.NewHDFS(hadoopconf.FromMap(m.Hadoop), as, m.Home)
}

// ClusterDir is the directory, in the file store, of the named cluster.
func ClusterDir(name string) string { return path.Join(ClustersDir, name) }

// The file store's top directories.
const (
	ClustersDir = "clusters"
	StagedDir   = "staged"
)

// BlobDir is the directory, in the file store, of the topologies' files.
func (m Manifest) BlobDir() string { return path.Join(ClusterDir(m.Name), "blobs") }

// StormConf is the cluster's storm.yaml, less what differs between machines.
func (m Manifest) StormConf() stock.Conf {
	return stock.Overlay(
		stormconf.Tuned(),
		stock.Conf{"cluster.name": m.Name, "transactional.zookeeper.root": m.Root + zkstate.TransactionalRoot},
		m.Spec.Storm,
		stormconf.Coordinates(m.ZooKeeper, m.Root))
}

// Seconds reads a setting that counts seconds.
func Seconds(conf stock.Conf, key string) time.Duration {
	seconds, _ := conf.Int(key)
	return time.Duration(seconds) * time.Second
}

// Launch is all that differs between the containers of a cluster.
type Launch struct {
	Role  state.Role
	Grant yarnclient.Resource
	// Manifest is where the manifest itself is staged.
	Manifest yarnclient.LocalResource
}

// ResourcesFor lists the files that a container of a role needs.
func (m Manifest) ResourcesFor(role state.Role) map[string]yarnclient.LocalResource {
	resources := maps.Clone(m.Resources)
	if role != state.Supervisor {
		delete(resources, JDKName)
	}
	return resources
}

// Platform identifies the runtime and the JDK that workers run on.
func (m Manifest) Platform() string {
	java := m.Spec.Java
	if jdk, shipped := m.Resources[JDKName]; shipped {
		java = jdk.URL
	}
	return m.Resources[RuntimeName].URL + " " + java
}

// Context tells YARN how to start a container. The command and the variables
// pass through a shell unescaped, so they hold no text of the user's.
//
// The manifest travels among the credentials if it is small. A node that has the
// program and the runtime then starts no localizer, which may be a JVM.
func (m Manifest) Context(l Launch, creds credentials.Credentials) yarnclient.LaunchContext {
	resources := m.ResourcesFor(l.Role)
	creds.Secrets = maps.Collect(maps.All(creds.Secrets))
	if creds.Secrets[carriedAlias] = state.Encode(m); len(creds.Secrets[carriedAlias]) > maxCarried {
		delete(creds.Secrets, carriedAlias)
		resources[FileName] = l.Manifest
	}
	staged, _ := json.Marshal(l.Manifest) // plain data
	return yarnclient.LaunchContext{
		Resources: resources,
		Env: map[string]string{
			roleVariable:     string(l.Role),
			grantVariable:    fmt.Sprintf("%d,%d", l.Grant.MemoryMiB, l.Grant.VCores),
			manifestVariable: base64.StdEncoding.EncodeToString(staged),
		},
		Command:     "exec ./" + BinaryName + " keeper 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr",
		Credentials: creds,
	}
}

// LaunchFromEnvironment reads, inside a container, what Context put there.
func LaunchFromEnvironment() (l Launch, err error) {
	l.Role = state.Role(os.Getenv(roleVariable))
	memory, vcores, _ := strings.Cut(os.Getenv(grantVariable), ",")
	l.Grant.MemoryMiB, _ = strconv.ParseInt(memory, 10, 64)
	l.Grant.VCores, _ = strconv.Atoi(vcores)
	staged, _ := base64.StdEncoding.DecodeString(os.Getenv(manifestVariable))
	if json.Unmarshal(staged, &l.Manifest) != nil || l.Role == "" || l.Grant.MemoryMiB == 0 {
		return l, fmt.Errorf("this command runs only inside a container; use `%s cluster start`", BinaryName)
	}
	return l, nil
}

// AttemptCap is how many failed attempts within the window end an application.
func AttemptCap(conf *hadoopconf.Conf) int {
	if global, err := conf.Int("yarn.resourcemanager.am.global.max-attempts"); err == nil {
		return global
	}
	limit, _ := conf.Int("yarn.resourcemanager.am.max-attempts")
	return limit
}
