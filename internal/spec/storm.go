package spec

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stormconf"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
)

// takeOverStormKeys moves storm.yaml's ZooKeeper servers into the spec, and
// drops the keys that cannot be honoured.
func (s *Spec) takeOverStormKeys() (notes []string, err error) {
	if hosts := s.Storm.Strings(stormconf.ZooKeeperServers); len(hosts) > 0 && len(s.ZooKeeper) == 0 {
		port := defaultZooKeeperPort
		if number, ok := s.Storm.Int(stormconf.ZooKeeperPort); ok {
			port = strconv.FormatInt(number, 10)
		}
		if s.ZooKeeper, err = ParseZooKeeper(strings.Join(hosts, ":"+port+",") + ":" + port); err != nil {
			return nil, fmt.Errorf("%s: %w", stormconf.ZooKeeperServers, err)
		}
		delete(s.Storm, stormconf.ZooKeeperServers)
		delete(s.Storm, stormconf.ZooKeeperPort)
	}
	for _, key := range slices.Sorted(maps.Keys(s.Storm)) {
		if why := stormconf.WhyIgnored(key); why != "" {
			notes = append(notes, fmt.Sprintf("%s has no effect: %s", key, why))
			delete(s.Storm, key)
		}
	}
	return notes, nil
}

// loadJStormOnYarn reads the conf file of JStorm's own YARN launcher.
func loadJStormOnYarn(path string) (s Spec, notes []string, err error) {
	values, err := hadoopconf.ReadFile(path)
	if err != nil {
		return s, nil, err
	}
	const prefix = "jstorm.yarn."
	take := func(key, otherwise string) string {
		value, ok := values[prefix+key]
		delete(values, prefix+key)
		if !ok || value == "" {
			return otherwise
		}
		return value
	}
	s = Default()
	s.Java = take("java.home", "")
	if s.Ports, err = parsePorts(take("supervisor.minport", "9000") + "-" + take("supervisor.maxport", "15000")); err != nil {
		return s, nil, fmt.Errorf("%ssupervisor.minport and maxport: %w", prefix, err)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		notes = append(notes, key+" has no effect: YARN delivers the files and provides the directories, and the cluster's name is an argument")
	}
	return s, notes, nil
}
