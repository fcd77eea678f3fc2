package kerberos

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var (
	// RULE:[parts:format](filter)s/from/to/g/L, or DEFAULT.
	nameRule  = regexp.MustCompile(`DEFAULT|RULE:\[(\d*):([^\]]*)\](?:\(([^)]*)\))?(?:s/([^/]*)/([^/]*)/(g)?)?/?(L)?`)
	reference = regexp.MustCompile(`\$(\d+)`)
)

// ShortName is the user that Hadoop takes a principal for, under the rules of
// hadoop.security.auth_to_local. Where none applies, it is the first part.
func (l *Login) ShortName(rules string) string {
	return shortName(l.principal, l.client.Config.LibDefaults.DefaultRealm, rules)
}

func shortName(principal, defaultRealm, rules string) string {
	name, realm, _ := strings.Cut(principal, "@")
	parts := append([]string{realm}, strings.Split(name, "/")...)
	for _, rule := range nameRule.FindAllStringSubmatch(rules, -1) {
		if rule[0] == "DEFAULT" && realm == defaultRealm {
			break
		}
		if short, applies := applyRule(rule, parts); applies {
			return short
		}
	}
	return parts[1]
}

func applyRule(rule, parts []string) (short string, applies bool) {
	count, format, filter, from, to, everywhere, lower := rule[1], rule[2], rule[3], rule[4], rule[5], rule[6] != "", rule[7] != ""
	short = reference.ReplaceAllStringFunc(format, func(ref string) string {
		if i, _ := strconv.Atoi(ref[1:]); i < len(parts) {
			return parts[i]
		}
		return ref
	})
	matches, _ := regexp.MatchString("^(?:"+cmp.Or(filter, ".*")+")$", short) // a pattern that only Java reads matches nothing
	pattern, err := regexp.Compile(from)
	if count != strconv.Itoa(len(parts)-1) || !matches || err != nil {
		return "", false
	}
	to = reference.ReplaceAllString(to, "$${$1}")
	if everywhere {
		short = pattern.ReplaceAllString(short, to)
	} else if at := pattern.FindStringSubmatchIndex(short); at != nil {
		short = short[:at[0]] + string(pattern.ExpandString(nil, to, short, at)) + short[at[1]:]
	}
	if lower {
		short = strings.ToLower(short)
	}
	return short, true
}
