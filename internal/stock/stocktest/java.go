//go:build services

package stocktest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/testenv"
)

// Java runs a class from the test's testdata/java on a JDK, with the stock jars
// on its class path. It feeds it the input lines and returns those that it printed.
func Java(t *testing.T, jdk, class string, input []string, args ...string) []string {
	t.Helper()
	jar, err := testenv.BuildJar(filepath.Join("testdata", "java"))
	if err != nil {
		t.Fatal(err)
	}
	classPath := jar + string(filepath.ListSeparator) + filepath.Join(testenv.JStormHome(), "lib", "*")
	options := []string{"-Dfile.encoding=US-ASCII", "-Dlogback.configurationFile=" + quietLogs(), "-XX:TieredStopAtLevel=1", "-cp", classPath, class}
	cmd := exec.CommandContext(t.Context(), filepath.Join(jdk, "bin", "java"), append(options, args...)...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(input, "\n")), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", class, err, &stderr)
	}
	return strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
}

// EachJDK runs test once for each JDK under test.
func EachJDK(t *testing.T, test func(t *testing.T, jdk string)) {
	for _, jdk := range testenv.JDKs() {
		t.Run(filepath.Base(jdk), func(t *testing.T) { test(t, jdk) })
	}
}

// quietLogs keeps JStorm's logging out of standard output.
func quietLogs() string {
	return filepath.Join(testenv.Root(), "internal", "stock", "stocktest", "logback.xml")
}
