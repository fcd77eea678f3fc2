package cli

import (
	"bufio"
	"io"
	"regexp"
	"strings"
)

// The uncaught exceptions by which the stock client reports a refusal.
var (
	refusedPattern = regexp.MustCompile(`^Exception in thread "main" (?:[\w.]+: )*(?:InvalidTopology|TopologyAssign|AlreadyAlive)Exception\(msg:(.*)\)\n`)
	inUsePattern   = regexp.MustCompile(`^Exception in thread "main" [\w.]+: (Topology with name .* already exists on cluster)\n`)
)

// copyClientErrors passes on what the Java client writes to its standard error,
// except for the stack trace of a refusal, whose reason it returns.
func copyClientErrors(w io.Writer, from io.Reader) (refusal string) {
	lines := bufio.NewReader(from)
	for inTrace := false; ; {
		line, err := lines.ReadString('\n')
		if match := refusedPattern.FindStringSubmatch(line); match != nil {
			refusal, inTrace = match[1], true
		} else if match := inUsePattern.FindStringSubmatch(line); match != nil {
			refusal, inTrace = match[1]+"; kill it first, or set topology.hot.deploy.enable to replace it", true
		} else if inTrace = inTrace && (strings.HasPrefix(line, "\t") || strings.HasPrefix(line, "Caused by: ")); !inTrace {
			_, _ = io.WriteString(w, line) // the client must not block on a stream that nobody reads
		}
		if err != nil {
			return refusal
		}
	}
}
