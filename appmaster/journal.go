package appmaster

import (
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
)

// Journal lets a daemon that is restarted in place carry on the same attempt.
// YARN lets an attempt register only once, and by default ends an application,
// with all of its workers, when a second attempt fails.
type Journal struct {
	Session yarnclient.MasterSession
	Ledger  *ledger
}

// ReadJournal decodes what a master saved. A missing or damaged journal reads
// as a fresh one; if the attempt had begun, YARN then ends it and starts the next.
func ReadJournal(saved []byte, fresh yarnclient.MasterSession) Journal {
	journal, err := state.Decode[Journal](saved)
	if err != nil || journal.Ledger == nil {
		return Journal{Session: fresh}
	}
	return journal
}

func (m *Master) save() {
	// A journal that cannot be written costs an attempt, and only if this daemon dies.
	_ = m.config.Save(state.Encode(Journal{m.config.YARN.Session(), m.planner.ledger}))
}
