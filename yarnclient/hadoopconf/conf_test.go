package hadoopconf

import (
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

type files = map[string]string

func directory(t *testing.T, contents files) string {
	dir := t.TempDir()
	for name, text := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mustLoad(t *testing.T, dir string) *Conf {
	t.Helper()
	conf, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return conf
}

func site(elements ...string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + strings.Join(elements, "\n") + "</configuration>"
}

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value></property>"
}

func checkValues(t *testing.T, conf *Conf, want map[string]string) {
	t.Helper()
	for key, value := range want {
		if got := conf.Get(key); got != value {
			t.Errorf("%s = %q, want %q", key, got, value)
		}
	}
}

func TestLaterFilesWinUnlessFinal(t *testing.T) {
	conf := mustLoad(t, directory(t, files{
		"core-site.xml": site(property("plain", "core"), property("kept", "core"), property("fs.default.name", "hdfs://old"),
			`<property><name>fixed</name><value>core</value><final>true</final></property>`, property("hadoop.zk.address", "core")),
		"yarn-site.xml": site(property("plain", "yarn"), property("kept", ""), property("fixed", "yarn"),
			property("yarn.resourcemanager.zk-address", "${hadoop.zk.address}")),
	}))
	checkValues(t, conf, map[string]string{
		"plain": "yarn", "kept": "core", "fixed": "core",
		"fs.defaultFS": "hdfs://old", "fs.default.name": "hdfs://old", "hadoop.zk.address": "core",
		"yarn.resourcemanager.zk-address": "core", "yarn.resourcemanager.am.max-attempts": "2",
	})
}

func TestIncludes(t *testing.T) {
	elsewhere := directory(t, files{"far.xml": site(property("far", "yes"))})
	conf := mustLoad(t, directory(t, files{
		"core-site.xml": site(
			`<xi:include href="sub/near.xml"><xi:fallback>`+property("unused", "yes")+`</xi:fallback></xi:include>`,
			`<xi:include href="absent.xml"><xi:fallback>`+property("fallback", "yes")+`</xi:fallback></xi:include>`,
			`<xi:include href="file://`+elsewhere+`/far.xml"/>`),
		"sub/near.xml":   site(`<xi:include href="beside.xml"/>`),
		"sub/beside.xml": property("beside", "yes"),
	}))
	checkValues(t, conf, map[string]string{"beside": "yes", "fallback": "yes", "far": "yes", "unused": ""})
}

func TestLoadRefuses(t *testing.T) {
	for want, text := range map[string]string{
		"line 2":                     "<configuration>\n<property></configuration>",
		"no <configuration>":         "",
		"<property> follows the end": site() + property("late", "x"),
		`includes "absent.xml"`:      site(`<xi:include href="absent.xml"/>`),
		"not a local file":           site(`<xi:include href="http://conf.invalid/a.xml"><xi:fallback/></xi:include>`),
		"includes itself":            site(`<xi:include href="core-site.xml"/>`),
		"nested more than":           strings.Repeat("<a>", 50) + strings.Repeat("</a>", 50),
		"over the limit":             site(strings.Repeat(" ", maxFileSize)),
	} {
		_, err := Load(directory(t, files{"core-site.xml": text}))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "core-site.xml") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFromEnvironment(t *testing.T) {
	home := directory(t, files{"etc/hadoop/core-site.xml": site(property("from", "home"))})
	own := directory(t, files{"hdfs-site.xml": site(property("from", "own"))})
	for _, c := range []struct{ dir, home, want string }{{own, home, "own"}, {"", home, "home"}, {home, home, ""}, {"", "", ""}} {
		t.Setenv("HADOOP_CONF_DIR", c.dir)
		t.Setenv("HADOOP_HOME", c.home)
		conf, err := FromEnvironment()
		if c.want == "" {
			if err == nil || !strings.Contains(err.Error(), "set HADOOP_CONF_DIR") {
				t.Errorf("%+v: got %v", c, err)
			}
		} else if err != nil || conf.Get("from") != c.want {
			t.Errorf("%+v: got %v, %v", c, conf, err)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := mustLoad(t, "testdata")
	checkValues(t, clean, map[string]string{"owner": "Zoë & <co>"})
	if got, err := clean.ResourceManagers(ClientService); fmt.Sprint(got) != "[a.example:8032 b.example:9032]" {
		t.Errorf("got %v, %v", got, err)
	}
	text, err := os.ReadFile("testdata/yarn-site.xml")
	if err != nil {
		t.Fatal(err)
	}
	for label, saved := range map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8BOM, "UTF-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "ISO-8859-1": charmap.ISO8859_1,
	} {
		variant, err := saved.NewEncoder().String(strings.NewReplacer("\n", "\r\n", "UTF-8", label).Replace(string(text)))
		if err != nil {
			t.Fatal(err)
		}
		if got := mustLoad(t, directory(t, files{"yarn-site.xml": variant})).Map(); !maps.Equal(got, clean.Map()) {
			t.Errorf("%s: got %v", label, got)
		}
	}
}

func TestExpansion(t *testing.T) {
	t.Setenv("CONF_SET", "set")
	t.Setenv("CONF_EMPTY", "")
	for written, want := range map[string]string{
		"${a}-${a}":             "b-b",
		"${${a}}":               "c",
		"${a}${unbound}${a}":    "b${unbound}${a}",
		"${a}${key}":            "${a}${key}",
		"${not a name}":         "${not a name}",
		"${env.CONF_SET:-x}":    "set",
		"${env.CONF_EMPTY:-x}":  "x",
		"${env.CONF_EMPTY-x}":   "",
		"${env.CONF_UNSET-x-y}": "x-y",
		"${env.CONF_UNSET}":     "${env.CONF_UNSET}",
	} {
		if got := FromMap(map[string]string{"key": written, "a": "b", "b": "c"}).Get("key"); got != want {
			t.Errorf("%s = %q, want %q", written, got, want)
		}
	}
}

func TestTypedValues(t *testing.T) {
	const onByDefault = "yarn.nodemanager.vmem-check-enabled"
	conf := FromMap(map[string]string{"yes": " TRUE ", "padded": "010", "hex": "0x10", "float": "2.5f", "words": "many", onByDefault: "no"})
	if !conf.Bool("yes") || conf.Bool("words") || !conf.Bool(onByDefault) {
		t.Error("Bool differs from Hadoop's getBoolean")
	}
	for key, want := range map[string]int{"padded": 10, "hex": 16} {
		if got, err := conf.Int(key); got != want {
			t.Errorf("%s = %d, %v", key, got, err)
		}
	}
	if got, err := conf.Float("float"); got != 2.5 {
		t.Errorf("float = %v, %v", got, err)
	}
	_, intErr := conf.Int("words")
	_, floatErr := conf.Float("words")
	if strings.Count(fmt.Sprint(intErr, floatErr), `words is "many"`) != 2 {
		t.Errorf("got %v and %v", intErr, floatErr)
	}
}

func TestAddresses(t *testing.T) {
	nameNodes := (*Conf).NameNodes
	schedulers := func(c *Conf) ([]string, error) { return c.ResourceManagers(SchedulerService) }
	const ha = "fs.defaultFS=hdfs://ns dfs.ha.namenodes.ns=a,b dfs.namenode.rpc-address.ns.a=one:1 "
	for _, c := range []struct {
		list           func(*Conf) ([]string, error)
		settings, want string
	}{
		{nameNodes, "fs.defaultFS=hdfs://nn/", "[nn:8020]"},
		{nameNodes, "fs.default.name=nn:9000", "[nn:9000]"},
		{nameNodes, "fs.defaultFS=hdfs://[::1]", "[[::1]:8020]"},
		{nameNodes, ha + "dfs.namenode.rpc-address.ns.b=two:2", "[one:1 two:2]"},
		{nameNodes, ha, `dfs.namenode.rpc-address.ns.b is ""`},
		{nameNodes, "", `fs.defaultFS is "file:///"`},
		{nameNodes, "fs.defaultFS=viewfs://all", "set it to hdfs://"},
		{schedulers, "yarn.resourcemanager.hostname=rm", "[rm:8030]"},
		{schedulers, "yarn.resourcemanager.hostname=${unbound}", "set it to HOST"},
		{schedulers, "yarn.resourcemanager.ha.enabled=true", "set yarn.resourcemanager.ha.rm-ids"},
		{schedulers, "yarn.resourcemanager.ha.enabled=true yarn.resourcemanager.ha.rm-ids=a", "yarn.resourcemanager.hostname.a"},
	} {
		values := map[string]string{}
		for setting := range strings.FieldsSeq(c.settings) {
			key, value, _ := strings.Cut(setting, "=")
			values[key] = value
		}
		if got := fmt.Sprint(c.list(FromMap(values))); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.settings, got, c.want)
		}
	}
}

func TestWrittenValuesAreReadBack(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		values := rapid.MapOf(rapid.StringMatching(`k[a-z.]*`), rapid.StringMatching(`[\pL<>&"'{}, \n]+`)).Draw(r, "values")
		var properties []string
		for key, value := range values {
			var escaped strings.Builder
			if err := xml.EscapeText(&escaped, []byte(value)); err != nil {
				r.Fatal(err)
			}
			properties = append(properties, property(key, escaped.String()))
		}
		conf, err := Load(directory(t, files{"core-site.xml": site(properties...)}))
		if err != nil || !maps.Equal(conf.Map(), FromMap(values).Map()) || !maps.Equal(conf.Map(), FromMap(conf.Map()).Map()) {
			r.Fatalf("got %v, %v", conf, err)
		}
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(site(property("fs.defaultFS", "hdfs://${a}"), property("a", "${a}${a}"), `<property name="b" value="c" final="true"/>`))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "href") {
			t.Skip("an include could name any file on the machine")
		}
		conf, err := Load(directory(t, files{"core-site.xml": text}))
		if err != nil {
			return
		}
		if len(conf.Map()) < len(defaults) {
			t.Fatal("defaults were lost")
		}
		if addresses, err := conf.NameNodes(); err == nil && !strings.Contains(addresses[0], ":") {
			t.Fatalf("%q has no port", addresses[0])
		}
	})
}
