package yarnclient

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

const maxGist = 400

var (
	timestampPattern = regexp.MustCompile(`\[(\d{4}-\d\d-\d\d|[A-Z][a-z]{2} [A-Z][a-z]{2} \d\d) [^\]]*\] ?`)
	stderrPattern    = regexp.MustCompile(`Last \d+ bytes of stderr :\n((?:.+\n?)+)`)
)

// Gist shortens YARN's diagnostics to one line: the last that the container
// wrote to a file named stderr if YARN quotes that, else their first.
func Gist(diagnostics string) string {
	diagnostics = strings.TrimSpace(timestampPattern.ReplaceAllString(diagnostics, ""))
	line, _, _ := strings.Cut(diagnostics, "\n")
	if quoted := stderrPattern.FindStringSubmatch(diagnostics); quoted != nil {
		written := strings.TrimSpace(quoted[1])
		line = cmp.Or(written[strings.LastIndexByte(written, '\n')+1:], line)
	}
	return strings.TrimSpace(strings.ToValidUTF8(line[:min(len(line), maxGist)], ""))
}

// CopyLog copies the named log out of the frame in which a NodeManager's web
// service sends it.
func CopyLog(w io.Writer, response io.Reader, name string) error {
	lines := bufio.NewReader(response)
	for inHeader := true; inHeader; {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) || errors.Is(err, bufio.ErrBufferFull) {
			return fmt.Errorf("the NodeManager's answer holds no log: %w", io.ErrUnexpectedEOF)
		} else if err != nil {
			return err
		}
		inHeader = string(line) != "LogContents:\n"
	}
	// The log may be growing, so its stated length cannot be relied on.
	trailer := "End of LogType:" + name
	const trailerRoom = 2048
	for {
		ahead, err := lines.Peek(2 * trailerRoom)
		if errors.Is(err, io.EOF) {
			if end := strings.LastIndex(string(ahead), trailer); end >= 0 {
				ahead = ahead[:end]
			}
			_, err = w.Write(ahead)
			return err
		}
		if err == nil {
			_, err = io.CopyN(w, lines, trailerRoom)
		}
		if err != nil {
			return err
		}
	}
}
