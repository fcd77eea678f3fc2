package spec

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/magiconair/properties"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

// LoadConf reads JStorm settings from a YAML file, or from a Java properties
// file if its name ends in .prop or .properties.
func LoadConf(path string) (stock.Conf, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	parse := parseYAMLConf
	if strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".prop") {
		parse = parsePropertiesConf
	}
	conf, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return conf, nil
}

func parseYAMLConf(data []byte) (stock.Conf, error) {
	top, err := parseMapping(data)
	if err != nil || top == nil {
		return stock.Conf{}, err
	}
	return decodeConf(top)
}

// parsePropertiesConf keeps every value a string, as JStorm does.
func parsePropertiesConf(data []byte) (stock.Conf, error) {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	loaded, err := loader.LoadBytes([]byte(strings.TrimPrefix(string(data), "\ufeff")))
	if err != nil {
		return nil, err
	}
	conf := stock.Conf{}
	for key, value := range loaded.Map() {
		conf[key] = strings.TrimSpace(value)
	}
	return conf, nil
}
