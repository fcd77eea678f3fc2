package digestmd5

import (
	"fmt"
	"slices"
	"strings"
)

// maxMessage is the RFC's limit for a response, the longest of the messages.
const maxMessage = 4096

const space = " \t\r\n"

// directives are the name=value pairs of one message.
type directives map[string]string

// parse reads a comma-separated list of name=token and name="quoted string".
// Only realm may repeat, and the first one is kept.
func parse(message []byte) (directives, error) {
	if len(message) > maxMessage {
		return nil, fmt.Errorf("DIGEST-MD5: message of %d bytes is over the limit of %d", len(message), maxMessage)
	}
	found := directives{}
	for rest := string(message); ; {
		if rest = strings.TrimLeft(rest, space+","); rest == "" {
			return found, nil
		}
		name, after, hasValue := strings.Cut(rest, "=")
		name = strings.ToLower(strings.TrimRight(name, space))
		value, after, closed := cutValue(strings.TrimLeft(after, space))
		rest = strings.TrimLeft(after, space)
		if !hasValue || !closed || name == "" || strings.ContainsAny(name, space+`,"`) || (rest != "" && rest[0] != ',') {
			return nil, fmt.Errorf("DIGEST-MD5: malformed directive %.40q", name)
		}
		if _, repeated := found[name]; !repeated {
			found[name] = value
		} else if name != "realm" {
			return nil, fmt.Errorf("DIGEST-MD5: directive %.40q appears twice", name)
		}
	}
}

// cutValue splits s after its leading token or quoted string.
func cutValue(s string) (value, rest string, closed bool) {
	if !strings.HasPrefix(s, `"`) {
		end := strings.IndexAny(s+",", space+",")
		return s[:end], s[end:], true
	}
	var text []byte
	for i := 1; i < len(s); i++ {
		if s[i] == '"' {
			return string(text), s[i+1:], true
		}
		if s[i] == '\\' && i+1 < len(s) {
			i++
		}
		text = append(text, s[i])
	}
	return "", "", false
}

// qop returns the qop directive, or the RFC's default for it.
func (d directives) qop() string {
	if qop, ok := d["qop"]; ok {
		return strings.ToLower(qop)
	}
	return string(Authentication)
}

// lists reports whether a comma-separated list holds a word.
func lists(list, word string) bool {
	return slices.Contains(strings.Fields(strings.ReplaceAll(strings.ToLower(list), ",", " ")), word)
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quote(s string) string { return `"` + escaper.Replace(s) + `"` }
