package cli

import "fmt"

// Warn prints a line that stays on the screen.
func (p *progress) Warn(what string) {
	p.Done()
	fmt.Fprintln(p.out, "warning:", printable(what))
}
