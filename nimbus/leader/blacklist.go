package leader

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/zkstate"
)

const (
	maxBlacklist  = 4000
	maxHostLength = 253
)

// SetBlacklisted stops or resumes the placing of new workers on a host. Those
// that run there stay.
func (l *Leader) SetBlacklisted(host string, listed bool) error {
	if host == "" || len(host) > maxHostLength || strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' }) {
		return fmt.Errorf("%.100q is not a host; name one as `cluster status` shows it", host)
	}
	return l.request("", func(change *zkstate.Change) error {
		hosts := slices.DeleteFunc(slices.Clone(l.View().Blacklist), func(h string) bool { return strings.EqualFold(h, host) })
		what := "taken off the blacklist"
		if listed {
			hosts, what = append(hosts, host), "blacklisted: it gets no new workers"
		}
		if len(hosts) > maxBlacklist {
			return fmt.Errorf("the blacklist is at its limit of %d hosts; remove some", maxBlacklist)
		}
		change.SetBlacklist(hosts)
		if err := l.term.Commit(change); err != nil {
			return err
		}
		l.publishRoom(func(v *View) { v.Blacklist = hosts })
		l.config.Record.Say(state.ClusterEvent, host, "%s", what)
		return nil
	})
}
