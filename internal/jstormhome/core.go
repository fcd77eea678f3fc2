package jstormhome

import (
	"archive/zip"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/jstorm-yarn/jstorm-yarn/internal/javaser"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

// maxEntrySize is far above the size of any entry that is read from the core jar.
const maxEntrySize = 4 << 20

// entry is a file of the core jar, or the reason that it cannot be had.
type entry struct {
	name    string
	content []byte
	err     error
}

// coreEntries are read together, since opening the jar costs far more than they do.
type coreEntries struct{ topologyClass, defaults, curator entry }

func readCoreEntries(archive *zip.ReadCloser) coreEntries {
	return coreEntries{
		topologyClass: readEntry(archive, strings.ReplaceAll(stock.TopologyClass, ".", "/")+".class"),
		defaults:      readEntry(archive, "defaults.yaml"),
		curator:       readEntry(archive, CuratorClass),
	}
}

// TopologyUID returns the serialVersionUID that this runtime's workers demand of stormcode.ser.
func (h *Home) TopologyUID() (int64, error) {
	return parseEntry(h, h.entries.topologyClass, javaser.SerialVersionUID)
}

// Defaults returns the defaults.yaml in the core jar.
func (h *Home) Defaults() (stock.Conf, error) {
	return parseEntry(h, h.entries.defaults, parseDefaults)
}

// parseDefaults decodes key by key, because the stock file repeats a key. That
// is an error to the YAML library, and to JStorm the last value wins.
func parseDefaults(text []byte) (stock.Conf, error) {
	var top mapping
	if err := yaml.Unmarshal(text, &top); err != nil {
		return nil, err
	}
	return stock.ConfFromYAML(top)
}

type mapping map[string]any

func (m *mapping) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected keys and values", node.Line)
	}
	*m = mapping{}
	for i := 0; i < len(node.Content); i += 2 {
		var value any
		if err := node.Content[i+1].Decode(&value); err != nil {
			return err
		}
		(*m)[node.Content[i].Value] = value
	}
	return nil
}

func parseEntry[T any](h *Home, e entry, parse func([]byte) (T, error)) (parsed T, err error) {
	path := filepath.Join(h.Dir, h.core)
	if e.err != nil {
		return parsed, fmt.Errorf("%s: %w", path, e.err)
	}
	if parsed, err = parse(e.content); err != nil {
		return parsed, fmt.Errorf("%s in %s: %w", e.name, path, err)
	}
	return parsed, nil
}

// find scans, since archive.Open would first sort the jar's thousands of names.
func find(archive *zip.ReadCloser, name string) *zip.File {
	for _, f := range archive.File {
		if f.Name == name {
			return f
		}
	}
	return nil
}

func readEntry(archive *zip.ReadCloser, name string) entry {
	content, err := contentOf(archive, name)
	return entry{name, content, err}
}

func contentOf(archive *zip.ReadCloser, name string) ([]byte, error) {
	f := find(archive, name)
	if f == nil {
		return nil, fmt.Errorf("it has no entry %q", name)
	}
	// The zip package holds an entry to its stated size.
	if f.UncompressedSize64 > maxEntrySize {
		return nil, fmt.Errorf("its entry %q is over the limit of %d bytes", name, maxEntrySize)
	}
	content, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}
