//go:build services

package stormthrift_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock/stocktest"
	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
)

var (
	goStruct = regexp.MustCompile(`(?ms)^type (\w+) struct \{(.*?)^\}`)
	goField  = regexp.MustCompile("(?m)^\t\\w+ +(\\S+) +`thrift:\"([^\"]+)\"")
	wireName = regexp.MustCompile(`(?m)^func \(p \*(\w+)\) Write\(.*\n(?:\t.*\n)*?.*WriteStructBegin\(ctx, "(\w+)"\)`)
)

// describeGenerated lists the generated structs as DescribeNimbus lists the jar's.
func describeGenerated(t *testing.T) (lines []string) {
	source, err := os.ReadFile("nimbus.go")
	if err != nil {
		t.Fatal(err)
	}
	names := map[string]string{}
	for _, m := range wireName.FindAllStringSubmatch(string(source), -1) {
		names[m[1]] = m[2]
	}
	plainType := strings.NewReplacer("*", "", "_", "")
	for _, m := range goStruct.FindAllStringSubmatch(string(source), -1) {
		if name, ok := names[m[1]]; ok {
			lines = append(lines, name)
			for _, field := range goField.FindAllStringSubmatch(m[2], -1) {
				lines = append(lines, name+" "+field[2]+" "+plainType.Replace(field[1]))
			}
		}
	}
	return lines
}

func TestServiceIsTheJarsPlusOurExtensions(t *testing.T) {
	want := append(stocktest.Java(t, testenv.JDKs()[0], "DescribeNimbus", nil),
		"Refused", "Refused msg,1,required string",
		"admin_args", "admin_args operation,1 string", "admin_args json,2 string",
		"admin_result", "admin_result success,0 string", "admin_result refused,1 Refused")
	for _, method := range []string{"killTopology", "killTopologyWithOpts", "activate", "deactivate", "rebalance", "restart", "updateTopology"} {
		want = append(want, method+"_args requestId,100 string")
	}
	got := describeGenerated(t)
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("structs and fields (-jar +generated):\n%s", diff)
	}
}
