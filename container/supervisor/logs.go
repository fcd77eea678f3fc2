package supervisor

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/container/worker"
	"github.com/jstorm-yarn/jstorm-yarn/internal/filestore"
)

// logCaps bound a container's log directory. Logback rotates a worker's log
// itself, but nothing else bounds what a worker prints or a dead one has left.
type logCaps struct{ output, total int64 }

var defaultLogCaps = logCaps{output: 32 << 20, total: 2 << 30}

// capLogs cuts down what workers have printed. Then, while the directory is too
// large, it deletes workers' files other than the live logs, oldest first.
func capLogs(dir string, live map[string]bool, caps logCaps) {
	for _, file := range oldestFirst(dir) {
		if name := file.Name(); isWorkerFile(name) && strings.HasSuffix(name, worker.OutputSuffix) && file.Size() > caps.output {
			// The worker has it open for appending, so it is copied and emptied.
			path := filepath.Join(dir, name)
			_ = os.WriteFile(path+".1", tail(path, 0, caps.output), 0o640)
			_ = os.Truncate(path, 0)
		}
	}
	files := oldestFirst(dir)
	var total int64
	for _, file := range files {
		total += file.Size()
	}
	for _, file := range files {
		name := file.Name()
		spare := isWorkerFile(name) && !live[strings.TrimSuffix(name, worker.OutputSuffix)]
		if spare && total > caps.total && os.Remove(filepath.Join(dir, name)) == nil {
			total -= file.Size()
		}
	}
}

func oldestFirst(dir string) []fs.FileInfo {
	files, _ := filestore.Local(dir).List("") // tidy reports a directory that is unusable
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return files
}

func isWorkerFile(name string) bool {
	return strings.Contains(name, "-worker-") || filepath.Ext(name) == ".hprof"
}

const (
	lastWordsWindow = 64 << 10
	lastLines       = 3
	lastLineLength  = 200
)

// lastWords picks the lines that best explain an exit, from what the worker has
// logged and printed since it started.
func lastWords(logPath string, logStart, outputStart int64) string {
	var logged []string
	inError := false
	for line := range strings.Lines(string(tail(logPath, logStart, lastWordsWindow))) {
		if strings.HasPrefix(line, "[") {
			if inError = strings.HasPrefix(line, "[ERROR"); inError {
				_, line, _ = strings.Cut(line, "] ")
			}
		}
		if inError {
			logged = append(logged, line)
		}
	}
	printed := slices.Collect(strings.Lines(string(tail(logPath+worker.OutputSuffix, outputStart, lastWordsWindow))))
	return strings.Join(slices.Concat(gist(logged), gist(printed)), " | ")
}

// gist is the last few lines that are not stack frames.
func gist(lines []string) (kept []string) {
	for _, line := range lines {
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "\t") {
			kept = append(kept, strings.ToValidUTF8(strings.TrimSpace(line[:min(len(line), lastLineLength)]), ""))
		}
	}
	return kept[max(0, len(kept)-lastLines):]
}

// tail reads the last bytes of a file, going no further back than from.
func tail(path string, from, most int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	size := fileSize(path)
	if from > size {
		from = 0 // it has been rotated since
	}
	data, _ := io.ReadAll(io.NewSectionReader(file, max(from, size-most), most))
	return data
}

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
