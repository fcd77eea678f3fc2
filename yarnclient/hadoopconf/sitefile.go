package hadoopconf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileSize = 4 << 20
	// maxFiles also ends cycles of includes.
	maxFiles = 100
	maxDepth = 32
)

// element is any XML element. Hadoop goes by local names and ignores namespaces.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Children []element  `xml:",any"`
	Text     string     `xml:",chardata"`
}

// field returns the text of the last child of that name, or else the attribute.
func (e element) field(name string) string {
	var text string
	for _, attr := range e.Attrs {
		if attr.Name.Local == name {
			text = attr.Value
		}
	}
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			text = cmp.Or(child.Text, text)
		}
	}
	return text
}

// loader gathers the properties of several files; a later one wins unless an earlier one is final.
type loader struct {
	dir    string
	values map[string]string
	final  map[string]bool
	files  int
}

func (l *loader) load(path string) error {
	if l.files++; l.files > maxFiles {
		return fmt.Errorf("%s: more than %d files are included: look for one that includes itself", path, maxFiles)
	}
	root, err := readXML(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return l.walk(path, []element{root}, 0)
}

func (l *loader) walk(path string, elements []element, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("%s: elements are nested more than %d deep", path, maxDepth)
	}
	for _, e := range elements {
		var err error
		switch e.XMLName.Local {
		case "property":
			l.set(e)
		case "include":
			err = l.include(path, e, depth)
		default:
			err = l.walk(path, e.Children, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// set ignores an empty value, as Hadoop does: the earlier one stands.
func (l *loader) set(property element) {
	key := currentName(strings.TrimSpace(property.field("name")))
	if value := property.field("value"); key != "" && value != "" && !l.final[key] {
		l.values[key] = value
	}
	if property.field("final") == "true" {
		l.final[key] = true
	}
}

// include looks in the configuration directory, which is on Hadoop's class path,
// and then beside the including file.
func (l *loader) include(from string, include element, depth int) error {
	href := include.field("href")
	target := strings.TrimPrefix(href, "file:")
	candidates := []string{target}
	if !filepath.IsAbs(target) {
		candidates = []string{filepath.Join(l.dir, target), filepath.Join(filepath.Dir(from), target)}
	}
	for _, path := range candidates {
		if _, err := os.Stat(path); err == nil {
			return l.load(path)
		}
	}
	// Hadoop would fetch a URL, so its fallback is not what Hadoop sees.
	remote := strings.Contains(target, "://")
	for _, child := range include.Children {
		if child.XMLName.Local == "fallback" && !remote {
			return l.walk(from, child.Children, depth+1)
		}
	}
	return fmt.Errorf("%s includes %q, which is not a local file: copy it into %s and include it by name", from, href, l.dir)
}

func readXML(path string) (element, error) {
	file, err := os.Open(path)
	if err != nil {
		return element{}, errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return element{}, err
	}
	if len(text) > maxFileSize {
		return element{}, fmt.Errorf("the file is over the limit of %d MiB", maxFileSize>>20)
	}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.EqualFold(label, "UTF-16") {
			return input, nil // decoded above, by its byte order mark
		}
		return charset.NewReaderLabel(label, input)
	}
	var root, extra element
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return element{}, errors.New("the file has no <configuration> element")
	} else if err != nil {
		return element{}, err
	}
	if err := decoder.Decode(&extra); !errors.Is(err, io.EOF) {
		return element{}, cmp.Or(err, fmt.Errorf("<%s> follows the end of <%s>: move it inside", extra.XMLName.Local, root.XMLName.Local))
	}
	return root, nil
}
