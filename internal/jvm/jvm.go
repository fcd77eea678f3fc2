// Package jvm finds Java, and knows the flags that let JStorm run on any JDK
// from 8 on.
package jvm

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

// Program is the java command of a JDK.
func Program(home string) string { return filepath.Join(home, "bin", "java") }

// Is8 reports whether home holds a JDK or JRE 8, the last to keep its classes in a jar.
func Is8(home string) bool {
	return slices.ContainsFunc([]string{"jre/lib/rt.jar", "lib/rt.jar"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(home, name))
		return err == nil
	})
}

// Find returns the JDK named in the spec, else JAVA_HOME, else the one on PATH.
func Find(configured string) (home string, err error) {
	for _, choice := range []struct{ home, source string }{
		{configured, "`java` in the spec"},
		{os.Getenv("JAVA_HOME"), "JAVA_HOME"},
	} {
		if choice.home == "" {
			continue
		}
		if _, err := exec.LookPath(Program(choice.home)); err != nil {
			return "", fmt.Errorf("no Java at %s; set %s to the directory of a JDK, 8 or later", Program(choice.home), choice.source)
		}
		return choice.home, nil
	}
	program, err := exec.LookPath("java")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return "", fmt.Errorf("no Java: JAVA_HOME is not set and there is no java on PATH; install a JDK, 8 or later, or name one with `java` in the spec")
	}
	return filepath.Dir(filepath.Dir(program)), nil
}

// PortableFlags suit every JDK, so none needs to be asked for its version. JDK
// 8 skips --add-opens, and later ones skip the CMS and PermGen flags that
// JStorm users have in their childopts.
func PortableFlags() []string {
	flags := []string{"-XX:+IgnoreUnrecognizedVMOptions"}
	// Kryo reaches into the JDK types that tuples carry, and Netty into buffers.
	for _, pkg := range []string{
		"java.io", "java.lang", "java.lang.invoke", "java.lang.reflect", "java.math", "java.net", "java.nio", "java.text",
		"java.time", "java.util", "java.util.concurrent", "java.util.concurrent.atomic", "java.util.concurrent.locks",
		"java.util.regex", "sun.nio.ch", "sun.util.calendar",
	} {
		flags = append(flags, "--add-opens=java.base/"+pkg+"=ALL-UNNAMED")
	}
	return flags
}

// WorkerOptions returns the JVM options that a conf gives its workers, and the
// key that holds them. As in JStorm, the topology's key replaces the cluster's.
func WorkerOptions(conf stock.Conf) (key, options string) {
	if key = "topology.worker.childopts"; conf[key] == nil {
		key = "worker.gc.childopts"
	}
	return key, strings.Join(conf.Strings(key), " ")
}
