//go:build services

package testenv

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// BuildJar compiles the Java sources below dir to Java 8 bytecode against
// JStormHome, and packs them with every other file but Go sources, each at its
// path below dir. The jar is cached by content: do not change or delete it.
func BuildJar(dir string) (path string, err error) {
	home, err := fetchJStorm()
	if err != nil {
		return "", err
	}
	sources, resources, digest, err := jarInputs(dir)
	if err != nil {
		return "", err
	}
	// The cache lies beside the runtime, and so is never used with another one.
	cache := home + "-jars"
	path = filepath.Join(cache, fmt.Sprintf("%x.jar", digest[:12]))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}

	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(cache, "build-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)

	classes, jar := filepath.Join(work, "classes"), filepath.Join(work, "out.jar")
	compile := []string{"--release", "8", "-encoding", "UTF-8", "-proc:none", "-cp", filepath.Join(home, "lib", "*"), "-d", classes}
	if err := jdkTool(dir, "javac", append(compile, sources...)); err != nil {
		return "", err
	}
	if err := jdkTool(dir, "jar", append([]string{"cf", jar, "-C", classes, "."}, resources...)); err != nil {
		return "", err
	}
	return path, os.Rename(jar, path)
}

// jarInputs lists the files of a jar relative to dir, and hashes their names and content.
func jarInputs(dir string) (sources, resources []string, digest []byte, err error) {
	tree, hash := os.DirFS(dir), sha256.New()
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir() || filepath.Ext(name) == ".go":
			return err
		case filepath.Ext(name) == ".java":
			sources = append(sources, name)
		default:
			resources = append(resources, name)
		}
		content, err := fs.ReadFile(tree, name)
		fmt.Fprintf(hash, "%q %d %s", name, len(content), content)
		return err
	})
	if err != nil {
		return nil, nil, nil, fmt.Errorf("read the sources in %s: %w", dir, err)
	}
	return sources, resources, hash.Sum(nil), nil
}

func jdkTool(dir, tool string, args []string) error {
	jdk, err := defaultJDK()
	if err != nil {
		return err
	}
	cmd := exec.Command(filepath.Join(jdk, "bin", tool), args...)
	cmd.Dir = dir
	_, err = output(cmd)
	return err
}
