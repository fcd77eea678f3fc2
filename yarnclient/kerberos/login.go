// Package kerberos logs a user in from a keytab or a ticket cache, and is the
// client's side of the SASL mechanism GSSAPI (RFC 4752) and of SPNEGO.
package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
)

const (
	// KeytabVariable names a keytab to log in from, in place of the ticket cache.
	KeytabVariable = "KRB5_CLIENT_KTNAME"
	// PrincipalVariable chooses among that keytab's principals.
	PrincipalVariable = "KRB5PRINCIPAL"

	maxFile = 1 << 20
)

var (
	// ErrNoLogin means that the user has no usable ticket.
	ErrNoLogin = errors.New("you are not logged in to Kerberos")
	// ErrNoKDC means that no KDC answered, so a later try may succeed.
	ErrNoKDC = errors.New("no KDC answers")
)

// Login is a principal with the means to get tickets. It is safe for concurrent use.
type Login struct {
	principal string
	mu        sync.Mutex
	client    *client.Client
}

// Principal is the full name, with the realm.
func (l *Login) Principal() string { return l.principal }

// Keytab is all that a login needs, on any machine. It holds secrets.
type Keytab struct {
	Principal string
	// Keys and Config are the contents of a keytab file and of krb5.conf.
	Keys, Config []byte
}

// FromEnvironment logs in from the keytab in KeytabVariable if that is set, and
// otherwise from the ticket cache.
func FromEnvironment() (*Login, error) {
	if path := os.Getenv(KeytabVariable); path != "" {
		keys, err := ReadKeytab(strings.TrimPrefix(path, "FILE:"), os.Getenv(PrincipalVariable))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", KeytabVariable, err)
		}
		return keys.Login()
	}
	cache, err := readCache(cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprint("/tmp/krb5cc_", os.Getuid())), time.Now())
	if err != nil {
		return nil, fmt.Errorf("%w: %w, or name a keytab in %s", ErrNoLogin, err, KeytabVariable)
	}
	_, conf, err := readConfig()
	if err != nil {
		return nil, err
	}
	kerberos, err := client.NewFromCCache(cache, conf, client.DisablePAFXFAST(true))
	if err != nil {
		return nil, fmt.Errorf("%w: %w; run kinit", ErrNoLogin, err)
	}
	return newLogin(kerberos), nil
}

func newLogin(c *client.Client) *Login {
	return &Login{principal: c.Credentials.CName().PrincipalNameString() + "@" + c.Credentials.Domain(), client: c}
}

func readCache(name string, now time.Time) (*credentials.CCache, error) {
	const useFile = "run `export KRB5CCNAME=FILE:/tmp/krb5cc_$(id -u); kinit`"
	path := strings.TrimPrefix(name, "FILE:")
	if kind, _, typed := strings.Cut(path, ":"); typed && !strings.Contains(kind, "/") {
		return nil, fmt.Errorf("KRB5CCNAME names a %s cache, and only FILE caches can be read; %s", kind, useFile)
	}
	data, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no ticket cache %s; %s", path, useFile)
	} else if err != nil {
		return nil, fmt.Errorf("%w; %s", err, useFile)
	}
	cache := new(credentials.CCache)
	if !parses(cache.Unmarshal, data) {
		return nil, fmt.Errorf("%s is not a ticket cache; %s", path, useFile)
	}
	ticket, found := cache.GetEntry(types.PrincipalName{NameString: []string{"krbtgt", cache.GetClientRealm()}})
	if !found {
		return nil, fmt.Errorf("%s holds no ticket-granting ticket; run kinit", path)
	}
	if now.After(ticket.EndTime) {
		return nil, fmt.Errorf("the ticket in %s expired at %s; run kinit", path, ticket.EndTime.Format(time.DateTime))
	}
	return cache, nil
}

// parses runs one of gokrb5's parsers, which panic on some short input and quote
// the keys in their errors.
func parses(unmarshal func([]byte) error, data []byte) (ok bool) {
	defer func() { _ = recover() }()
	return unmarshal(slices.Clip(data)) == nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxFile>>20)
	}
	return data, err
}

func readConfig() ([]byte, *config.Config, error) {
	text, err := readFile(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, nil, fmt.Errorf("%w; set KRB5_CONFIG to the cluster's krb5.conf", err)
	}
	conf, err := parseConfig(text)
	return text, conf, err
}

func parseConfig(text []byte) (*config.Config, error) {
	conf, err := config.NewFromString(strings.TrimPrefix(string(text), "\ufeff"))
	if _, harmless := errors.AsType[config.UnsupportedDirective](err); err != nil && !harmless {
		return nil, fmt.Errorf("krb5.conf: %w", err)
	}
	return conf, nil
}

// ReadKeytab takes one principal's keys from a file, and no other's. An empty
// principal stands for the file's first, and the realm may be left out.
func ReadKeytab(path, principal string) (k Keytab, err error) {
	data, err := readFile(path)
	if err != nil {
		return k, err
	}
	all, own := keytab.New(), keytab.New()
	if !parses(all.Unmarshal, data) || len(all.Entries) == 0 {
		return k, fmt.Errorf("%s is not a keytab, or holds no key", path)
	}
	var names []string
	for _, entry := range all.Entries {
		name := entry.Principal.String()
		if k.Principal == "" && (principal == "" || principal == name || strings.HasPrefix(name, principal+"@")) {
			k.Principal = name
		}
		if names = append(names, name); name == k.Principal {
			own.Entries = append(own.Entries, entry)
		}
	}
	if k.Principal == "" {
		slices.Sort(names)
		return k, fmt.Errorf("%s has no key of %s, only of %s", path, principal, strings.Join(slices.Compact(names), ", "))
	}
	if k.Keys, err = own.Marshal(); err != nil {
		return k, err
	}
	k.Config, _, err = readConfig()
	return k, err
}

// Login asks the KDC nothing yet. The login gets new tickets as the old ones end.
func (k Keytab) Login() (*Login, error) {
	conf, err := parseConfig(k.Config)
	if err != nil {
		return nil, err
	}
	keys := keytab.New()
	if !parses(keys.Unmarshal, k.Keys) {
		return nil, fmt.Errorf("the keytab of %s is damaged", k.Principal)
	}
	name, realm, _ := strings.Cut(k.Principal, "@")
	// Active Directory does not answer a request to negotiate FAST.
	return newLogin(client.NewWithKeytab(name, realm, keys, conf, client.DisablePAFXFAST(true))), nil
}

// ticket gets a ticket for service/host.
func (l *Login) ticket(service string) (ticket messages.Ticket, key types.EncryptionKey, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Once a ticket has ended, gokrb5 by itself would only try to renew it.
	if err = l.client.AffirmLogin(); err == nil {
		ticket, key, err = l.client.GetServiceTicket(service)
	}
	switch {
	case err == nil:
	case strings.Contains(err.Error(), krberror.NetworkingError): // its errors nest only as text
		err = fmt.Errorf("%w: %w; check the KDC in krb5.conf", ErrNoKDC, err)
	default:
		err = fmt.Errorf("%s gets no Kerberos ticket for %s: %w; check the keytab or run kinit, and check the clock", l.principal, service, err)
	}
	return ticket, key, err
}

// Authorize adds the SPNEGO header for the request's host.
func (l *Login) Authorize(request *http.Request) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return spnego.SetSPNEGOHeader(l.client, request, "HTTP/"+strings.ToLower(request.URL.Hostname()))
}
