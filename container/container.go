// Package container is what runs inside a container. This package holds what a
// process knows of the container around it; keeper is the first process,
// supervisor the daemon that runs workers, and worker the launch of one JVM.
package container

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/manifest"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// The heartbeat directories, within the container's directory.
const (
	KeeperBeats = "beats/keeper"
	DaemonBeats = "beats/daemon"
)

// Self is the container that this process runs in.
type Self struct {
	manifest.Launch
	ID   yarnclient.ContainerID
	Host string
	// Dir goes when the container ends. LogDir stays while the application runs.
	Dir, LogDir string
	TokenFile   string
}

// FromEnvironment reads what the NodeManager has set.
func FromEnvironment() (self Self, err error) {
	if self.Launch, err = manifest.LaunchFromEnvironment(); err != nil {
		return self, err
	}
	if self.ID, err = yarnclient.ParseContainerID(os.Getenv("CONTAINER_ID")); err != nil {
		return self, fmt.Errorf("CONTAINER_ID: %w", err)
	}
	self.Host, self.TokenFile = os.Getenv("NM_HOST"), os.Getenv("HADOOP_TOKEN_FILE_LOCATION")
	self.LogDir, _, _ = strings.Cut(os.Getenv("LOG_DIRS"), ",")
	self.Dir, err = os.Getwd()
	return self, err
}

// Application is the YARN application that the container belongs to.
func (s Self) Application() string { return string(s.ID.Attempt().Application()) }

// Path names a file in the container's directory.
func (s Self) Path(name string) string { return filepath.Join(s.Dir, name) }

// Limit is what YARN lets the container use.
func (s Self) Limit(virtualRatio float64) footprint.Resources {
	return footprint.Container(s.Grant.MemoryMiB, s.Grant.VCores, virtualRatio)
}
