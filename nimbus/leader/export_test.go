package leader

import "github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"

// Plan runs do as a submit's placement runs.
func (l *Leader) Plan(do func() error) error { return l.plan(do) }

// Command runs do as a kill's write runs.
func (l *Leader) Command(do func() error) error {
	return l.command("", func(*zkstate.Change) error { return do() })
}
