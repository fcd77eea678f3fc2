// Package credentials reads and writes Hadoop's token files, in which YARN hands
// tokens and secrets to a container.
package credentials

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

const (
	// KindAMRM is the kind of the token with which an application master logs in to the ResourceManager.
	KindAMRM = "YARN_AM_RM_TOKEN"
	// FileVariable is the environment variable that names a container's token file.
	FileVariable = "HADOOP_TOKEN_FILE_LOCATION"
)

// Token is a Hadoop security token. Whoever holds it can log in with it.
type Token struct {
	Identifier, Password []byte
	Kind, Service        string
}

// String leaves out the password, so that printing a token gives nothing away.
func (t Token) String() string { return fmt.Sprintf("%s token for %q", t.Kind, t.Service) }

// Credentials are the contents of a token file, by alias.
type Credentials struct {
	Tokens  map[string]Token
	Secrets map[string][]byte
}

// ReadFile parses the token file at path.
func ReadFile(path string) (Credentials, error) {
	file, err := os.Open(path)
	if err != nil {
		return Credentials{}, fmt.Errorf("reading the token file: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return Credentials{}, fmt.Errorf("reading the token file: %w", err)
	}
	c, err := Parse(data)
	if err != nil {
		return Credentials{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// OfKind returns the token of that kind; of several, the one whose alias sorts first.
func (c Credentials) OfKind(kind string) (Token, bool) {
	for _, alias := range slices.Sorted(maps.Keys(c.Tokens)) {
		if token := c.Tokens[alias]; token.Kind == kind {
			return token, true
		}
	}
	return Token{}, false
}

// Without returns a copy that lacks the tokens of that kind.
func (c Credentials) Without(kind string) Credentials {
	rest := Credentials{Tokens: maps.Clone(c.Tokens), Secrets: maps.Clone(c.Secrets)}
	maps.DeleteFunc(rest.Tokens, func(_ string, token Token) bool { return token.Kind == kind })
	return rest
}
