// Package hadoopconf reads a Hadoop configuration directory as Hadoop does:
// built-in defaults, then core-site.xml, hdfs-site.xml and yarn-site.xml, with
// XInclude, final properties, deprecated names and ${variable} references.
package hadoopconf

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

var siteFiles = []string{"core-site.xml", "hdfs-site.xml", "yarn-site.xml"}

// Conf is a Hadoop configuration. It never changes, and is safe for concurrent use.
type Conf struct {
	raw map[string]string
}

// FromEnvironment loads HADOOP_CONF_DIR, or else HADOOP_HOME/etc/hadoop.
func FromEnvironment() (*Conf, error) {
	if dir := os.Getenv("HADOOP_CONF_DIR"); dir != "" {
		return Load(dir)
	}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		return Load(filepath.Join(home, "etc", "hadoop"))
	}
	return nil, errors.New("no Hadoop configuration: set HADOOP_CONF_DIR to the directory that holds core-site.xml and yarn-site.xml")
}

// Load reads the site files in dir, of which at least one must exist.
func Load(dir string) (*Conf, error) {
	site := loader{dir: dir, values: maps.Clone(defaults), final: map[string]bool{}}
	for _, name := range siteFiles {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := site.load(path); err != nil {
			return nil, fmt.Errorf("reading the Hadoop configuration: %w", err)
		}
	}
	if site.files == 0 {
		return nil, fmt.Errorf("no Hadoop configuration in %s: set HADOOP_CONF_DIR to a directory that holds %s", dir, strings.Join(siteFiles, ", "))
	}
	return &Conf{raw: site.values}, nil
}

// ReadFile returns the properties of one file in Hadoop's format, with no
// defaults and no variable expanded.
func ReadFile(path string) (map[string]string, error) {
	file := loader{dir: filepath.Dir(path), values: map[string]string{}, final: map[string]bool{}}
	return file.values, file.load(path)
}

// FromMap returns the defaults overridden by values.
func FromMap(values map[string]string) *Conf {
	raw := maps.Clone(defaults)
	for key, value := range values {
		current := currentName(key)
		if _, both := values[current]; key == current || !both {
			raw[current] = value
		}
	}
	return &Conf{raw: raw}
}

// Get returns a value, expanded and trimmed, or "" if the key is not set.
func (c *Conf) Get(key string) string {
	return strings.TrimSpace(c.expand(c.raw[currentName(key)]))
}

// List splits a value at commas and line ends, and drops empty items.
func (c *Conf) List(key string) []string {
	var items []string
	for item := range strings.SplitSeq(strings.ReplaceAll(c.Get(key), "\n", ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Bool reads true or false in any case. As in Hadoop, anything else means the default.
func (c *Conf) Bool(key string) bool {
	value := strings.ToLower(c.Get(key))
	return value == "true" || (value != "false" && defaults[key] == "true")
}

// Int reads a decimal number, or a hexadecimal one that starts with 0x.
func (c *Conf) Int(key string) (int, error) {
	value, base := c.Get(key), 10
	if strings.Contains(strings.ToLower(value), "0x") {
		base = 0
	}
	n, err := strconv.ParseInt(value, base, 0)
	if err != nil {
		return 0, fmt.Errorf("%s is %q in the Hadoop configuration: set it to a whole number", key, value)
	}
	return int(n), nil
}

// Float reads a number such as 2.1, which may end in Java's f or d.
func (c *Conf) Float(key string) (float64, error) {
	value := c.Get(key)
	f, err := strconv.ParseFloat(strings.TrimRight(value, "fFdD"), 64)
	if err != nil {
		return 0, fmt.Errorf("%s is %q in the Hadoop configuration: set it to a number such as 2.1", key, value)
	}
	return f, nil
}

// Map returns every key, defaults included, with its value as Get gives it.
func (c *Conf) Map() map[string]string {
	all := make(map[string]string, len(c.raw))
	for key := range c.raw {
		all[key] = c.Get(key)
	}
	return all
}

// Kerberos reports whether the cluster demands a Kerberos login.
func (c *Conf) Kerberos() bool {
	return strings.EqualFold(c.Get("hadoop.security.authentication"), "kerberos")
}
