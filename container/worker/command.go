package worker

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/footprint"
	"github.com/jstorm-yarn/jstorm-yarn/internal/jvm"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
)

// LogName is the stock name of a worker's log. What the worker prints goes to
// the same name with OutputSuffix.
func LogName(topologyName string, port int) string {
	return fmt.Sprintf("%s-worker-%d.log", topologyName, port)
}

const OutputSuffix = ".out"

// GCSuffix makes the name of a worker's garbage collection log.
const GCSuffix = ".gc"

// Command starts the job's JVM, as the worker with the given id. Later flags
// override earlier ones, so the user's come after ours.
func (s *Site) Command(job state.Job, id string, topology Installed) *exec.Cmd {
	conf := topology.Conf
	userPath := slices.Concat(filepath.SplitList(text(conf, "topology.classpath")), topology.Jars)
	classPath := slices.Concat([]string{s.confPath("")}, s.runtimeJars(conf))
	_, options := jvm.WorkerOptions(conf)
	options += " " + job.Size.JVMOptions
	args := slices.Concat(jvm.PortableFlags(), memoryFlags(job.Size, conf), s.youngFlags(), s.gcLogFlags(job, options), s.properties(job, conf))
	if isolated, _ := conf.Bool("topology.enable.classloader"); isolated {
		// Only here, since it turns off class data sharing. JDK 8 skips it.
		args = append(args, "--patch-module=jdk.unsupported="+s.confPath(jdkPatch))
	} else {
		classPath = append(classPath, userPath...)
	}
	for _, name := range strings.FieldsFunc(text(conf, "worker.external"), isSeparator) {
		classPath = append(classPath, filepath.Join(s.Runtime.Dir, "lib", "ext", name, "*"))
	}
	for option := range strings.FieldsSeq(options) {
		args = append(args, strings.ReplaceAll(option, "%JSTORM_HOME%", s.Runtime.Dir))
	}
	args = append(args, "-cp", strings.Join(classPath, ":"),
		EntryClass, job.Topology, s.Supervisor, strconv.Itoa(job.Port), id, strings.Join(userPath, ":"))

	cmd := exec.Command(jvm.Program(s.JavaHome), args...)
	cmd.Dir = s.Dir
	cmd.Env = append(os.Environ(),
		"JAVA_HOME="+s.JavaHome,
		"PATH="+s.confPath("bin")+":"+os.Getenv("PATH"),
		"LD_LIBRARY_PATH="+text(conf, "java.library.path"),
		"HADOOP_USER_NAME="+s.User,
		// Each arena reserves 64 MiB, and glibc's default is eight to a core.
		"MALLOC_ARENA_MAX=2")
	return cmd
}

// memoryFlags keep the JVM within footprint.Worker.
func memoryFlags(size state.WorkerSize, conf stock.Conf) []string {
	// The stock supervisor ignores a smaller initial heap.
	const leastInitialHeap = 128 * footprint.MiB
	initial, _ := conf.Int("worker.memory.min.size")
	if initial <= leastInitialHeap || initial > size.HeapBytes {
		initial = size.HeapBytes
	}
	threads := min(max(4, 3*size.HeapBytes>>31), int64(runtime.NumCPU()))
	return []string{
		fmt.Sprintf("-Xms%dk", initial>>10),
		fmt.Sprintf("-Xmx%dk", size.HeapBytes>>10),
		"-XX:CompressedClassSpaceSize=96m",
		"-XX:ReservedCodeCacheSize=96m",
		// Left alone, the JVM sizes its thread pools for the whole host.
		fmt.Sprintf("-XX:ParallelGCThreads=%d", threads),
		"-XX:CICompilerCount=2",
	}
}

// youngFlags give the young generation half the heap, as a stock supervisor does.
// The default collector of later JDKs sizes it by itself, and would be kept from that.
func (s *Site) youngFlags() []string {
	if !jvm.Is8(s.JavaHome) {
		return nil
	}
	return []string{"-XX:NewRatio=1"}
}

// gcLogFlags give a log that rotates at 20 MiB, unless the user's options place one.
func (s *Site) gcLogFlags(job state.Job, options string) []string {
	if strings.Contains(options, "-Xloggc") || strings.Contains(options, "-Xlog:gc") {
		return nil
	}
	return []string{
		// Later JDKs would print that -Xloggc is deprecated. They rotate it unasked.
		"-Xlog:gc=error", "-Xloggc:" + filepath.Join(s.LogDir, LogName(job.Name, job.Port)+GCSuffix),
		"-XX:+UseGCLogFileRotation", "-XX:NumberOfGCLogFiles=5", "-XX:GCLogFileSize=20M", "-XX:+PrintGCDateStamps",
	}
}

func (s *Site) properties(job state.Job, conf stock.Conf) []string {
	flags := []string{
		"-Djava.library.path=" + text(conf, "java.library.path"),
		"-Djstorm.home=" + s.Runtime.Dir,
		"-Djstorm.log.dir=" + s.LogDir,
		"-Dlogfile.name=" + LogName(job.Name, job.Port),
		"-Dtopology.name=" + job.Name,
		"-Dlogback.configurationFile=" + cmp.Or(text(conf, "user.defined.logback.conf"), s.confPath("jstorm.logback.xml")),
		"-XX:ErrorFile=" + filepath.Join(s.LogDir, LogName(job.Name, job.Port)+".crash"),
		"-XX:HeapDumpPath=" + s.LogDir,
	}
	if log4j := text(conf, "user.defined.log4j.conf"); filepath.IsAbs(log4j) {
		flags = append(flags, "-Dlog4j.configuration=file:"+log4j)
	} else if log4j != "" {
		flags = append(flags, "-Dlog4j.configuration="+log4j)
	}
	return flags
}

// runtimeJars leaves out those that the topology excludes, and Logback if the
// topology brings log4j.
func (s *Site) runtimeJars(conf stock.Conf) []string {
	excluded := strings.FieldsFunc(text(conf, "exclude.jars"), isSeparator)
	if text(conf, "user.defined.log4j.conf") != "" {
		excluded = append(excluded, "log4j-over-slf4j", "logback")
	}
	return slices.DeleteFunc(slices.Clone(s.Runtime.ClassPath()), func(jar string) bool {
		return slices.ContainsFunc(excluded, func(name string) bool { return strings.HasPrefix(filepath.Base(jar), name) })
	})
}

func isSeparator(r rune) bool { return r == ',' || r == ' ' }

func text(conf stock.Conf, key string) string {
	value, _ := conf.String(key)
	return strings.TrimSpace(value)
}
