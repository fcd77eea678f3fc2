package hadoopconf

import (
	"os"
	"os/user"
	"regexp"
	"strings"
)

// maxSubstitutions is Hadoop's limit for one value. It also ends cycles.
const maxSubstitutions = 20

var (
	reference = regexp.MustCompile(`\$\{([^}$ ]+)\}`)
	// envReference splits env.NAME, env.NAME-fallback and env.NAME:-fallback.
	envReference = regexp.MustCompile(`(?s)^env\.(.+?)(?:(:?-)(.*))?$`)
)

// expand replaces references from the left, and stops at the first unbound one.
// A value that takes too many steps is returned as it was written.
func (c *Conf) expand(written string) string {
	value := written
	for range maxSubstitutions {
		at := reference.FindStringSubmatchIndex(value)
		if at == nil {
			return value
		}
		replacement, bound := c.lookup(value[at[2]:at[3]])
		if !bound {
			return value
		}
		value = value[:at[0]] + replacement + value[at[1]:]
	}
	return written
}

func (c *Conf) lookup(name string) (string, bool) {
	if parts := envReference.FindStringSubmatch(name); parts != nil {
		value, set := os.LookupEnv(parts[1])
		if operator := parts[2]; (operator == "-" && !set) || (operator == ":-" && value == "") {
			return parts[3], true
		}
		return value, set
	}
	if strings.HasPrefix(name, "user.") {
		if value, ok := userProperties()[name]; ok {
			return value, true
		}
	}
	value, ok := c.raw[currentName(name)]
	return value, ok
}

// userProperties returns the Java system properties that site files commonly refer to.
func userProperties() map[string]string {
	me, err := user.Current()
	if err != nil {
		return nil
	}
	return map[string]string{"user.name": me.Username, "user.home": me.HomeDir}
}
