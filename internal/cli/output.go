package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// printable escapes control characters, so that text from a topology or a
// server cannot drive the terminal or forge a line.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON(cmd *cobra.Command, value any) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printTable prints aligned columns, and nothing if there are no rows.
func printTable(w io.Writer, heading string, rows [][]any) {
	if len(rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ReplaceAll(heading, " ", "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(fmt.Sprint(cell))
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	table.Flush()
}

func age(since time.Time) time.Duration { return time.Since(since).Round(time.Second) }

// progress draws a spinner or a bar on a terminal. Elsewhere it stays quiet,
// except about a step that takes long.
type progress struct {
	out io.Writer

	mu       sync.Mutex
	bar      *progressbar.ProgressBar
	step     string
	since    time.Time
	reported bool
	total    int64
}

const slowStep = 5 * time.Second

func newProgress(cmd *cobra.Command) *progress { return &progress{out: cmd.ErrOrStderr()} }

func (p *progress) Step(what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	what = printable(what)
	switch {
	case what != p.step:
		p.step, p.since, p.reported = what, time.Now(), false
		p.draw(-1, progressbar.OptionSpinnerType(14), progressbar.OptionSetSpinnerChangeInterval(100*time.Millisecond))
	case p.bar == nil && !p.reported && time.Since(p.since) > slowStep:
		p.reported = true
		fmt.Fprintln(p.out, "waiting:", what)
	}
}

// Upload adds a file to one bar for all that are under way.
func (p *progress) Upload(_ string, size int64, content io.Reader) io.Reader {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.step != "uploading" {
		p.step, p.total = "uploading", 0
		p.draw(max(size, 1), progressbar.OptionShowBytes(true), progressbar.OptionThrottle(50*time.Millisecond))
	}
	if p.bar == nil {
		return content
	}
	p.total += size
	p.bar.ChangeMax64(p.total + 1)
	return io.TeeReader(content, p.bar)
}

func (p *progress) draw(size int64, options ...progressbar.Option) {
	if p.clear(); isTerminal(p.out) {
		p.bar = progressbar.NewOptions64(size, append(options,
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(p.step), progressbar.OptionClearOnFinish())...)
	}
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Finish() // a terminal that cannot be written shows nothing anyway
		p.bar = nil
	}
}

// Done takes the spinner or the bar off the screen.
func (p *progress) Done() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
}
