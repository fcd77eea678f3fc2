package ipc

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/hadoopconf"
)

// Protection is a level of hadoop.rpc.protection.
type Protection int

// The levels, from the weakest: a login alone, signed messages, encrypted messages.
const (
	Authentication Protection = iota
	Integrity
	Privacy
)

var protectionNames = []string{"authentication", "integrity", "privacy"}

func (p Protection) String() string { return protectionNames[p] }

// Policy is what a client demands of a connection. The zero value demands nothing.
type Policy struct {
	// Secure rules simple authentication out.
	Secure bool
	// Least is the weakest level to accept. A login takes the strongest that the server offers.
	Least Protection

	principalKey, principal, pattern string
}

// NewPolicy reads a policy from the configuration. The key is the one that names
// the server's principal, and may be empty for a protocol that takes only tokens.
func NewPolicy(conf *hadoopconf.Conf, principalKey string) (Policy, error) {
	p := Policy{Secure: conf.Kerberos(), principalKey: principalKey, principal: conf.Get(principalKey), pattern: conf.Get(principalKey + ".pattern")}
	if login := conf.Get("hadoop.security.authentication"); !p.Secure && !strings.EqualFold(login, "simple") {
		return p, fmt.Errorf("hadoop.security.authentication is %q: set it to simple or kerberos", login)
	}
	for i, name := range conf.List("hadoop.rpc.protection") {
		level := Protection(slices.Index(protectionNames, strings.ToLower(name)))
		if level < 0 {
			return p, fmt.Errorf("hadoop.rpc.protection holds %q: choose among %s", name, strings.Join(protectionNames, ", "))
		}
		if i == 0 || level < p.Least {
			p.Least = level
		}
	}
	return p, nil
}

// choose picks the strongest level on offer.
func (p Policy) choose(offered func(Protection) bool) (Protection, error) {
	for level := Privacy; level >= p.Least; level-- {
		if offered(level) {
			return level, nil
		}
	}
	return 0, fmt.Errorf("hadoop.rpc.protection asks for %s, and the server offers less; use the cluster's own core-site.xml", p.Least)
}

// checkServer refuses a server at address that has another principal than the configured one.
func (p Policy) checkServer(ctx context.Context, address, principal string) error {
	if p.pattern != "" {
		if matches, _ := regexp.MatchString("^"+globs.Replace(p.pattern)+"$", principal); !matches { // a broken pattern matches nothing
			return fmt.Errorf("the server at %s is %s, which %s.pattern (%s) does not allow", address, principal, p.principalKey, p.pattern)
		}
		return nil
	}
	host, _, _ := net.SplitHostPort(address)
	names := func(host string) bool {
		wanted := Principal(p.principal, host)
		return wanted == principal || !strings.Contains(wanted, "@") && strings.HasPrefix(principal, wanted+"@")
	}
	if names(host) || strings.Contains(p.principal, hostMark) && slices.ContainsFunc(canonicalNames(ctx, host), names) {
		return nil
	}
	return fmt.Errorf("the server at %s is %s, but %s is %q; use the cluster's own Hadoop configuration", address, principal, p.principalKey, p.principal)
}

var globs = strings.NewReplacer("*", ".*", "?", ".", ".", `\.`, "{", "(?:", ",", "|", "}", ")", "[!", "[^", "$", `\$`, "+", `\+`, "|", `\|`)

const hostMark = "/_HOST"

// Principal fills the host into a configured principal such as rm/_HOST@REALM.
func Principal(configured, host string) string {
	return strings.Replace(configured, hostMark, "/"+strings.ToLower(strings.TrimSuffix(host, ".")), 1)
}

// canonicalNames are those that Hadoop's own client would put for _HOST: the
// names of the host's addresses that lead back to them.
func canonicalNames(ctx context.Context, host string) (names []string) {
	addresses, _ := net.DefaultResolver.LookupHost(ctx, host)
	for _, address := range addresses {
		found, _ := net.DefaultResolver.LookupAddr(ctx, address)
		for _, name := range found {
			if back, _ := net.DefaultResolver.LookupHost(ctx, name); slices.Contains(back, address) {
				names = append(names, name)
			}
		}
	}
	return names
}
