package manifest

import (
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/spec"
	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient"
	"github.com/jstorm-yarn/jstorm-yarn/yarnclient/credentials"
)

var launch = Launch{Role: state.Supervisor, Manifest: yarnclient.LocalResource{URL: "hdfs:///staged/hash/manifest.json"}}

func withSetting(value string) Manifest {
	m := Manifest{Name: "prod", Spec: spec.Default(), Resources: map[string]yarnclient.LocalResource{BinaryName: {}}}
	m.Spec.Storm = stock.Conf{"setting": value}
	return m
}

func TestASmallManifestArrivesWithoutBeingLocalized(t *testing.T) {
	handed := credentials.Credentials{Secrets: map[string][]byte{SecretAlias: []byte("secret")}}
	context, dir := withSetting("small").Context(launch, handed), t.TempDir()
	if _, localized := context.Resources[FileName]; localized {
		t.Error("YARN is told to localize it")
	}
	if len(handed.Secrets) != 1 || string(context.Credentials.Secrets[SecretAlias]) != "secret" {
		t.Errorf("the master has %d secrets, and the container %d", len(handed.Secrets), len(context.Credentials.Secrets))
	}
	if err := Receive(dir, context.Credentials); err != nil {
		t.Fatal(err)
	}
	if m, err := Load(dir); err != nil || m.Spec.Storm["setting"] != "small" {
		t.Errorf("the container reads %v, %v", m.Spec.Storm, err)
	}
}

// A master hands on the credentials that it was started with, even after an upgrade.
func TestALargeManifestIsLocalizedAndNoOlderOneTakesItsPlace(t *testing.T) {
	handed := withSetting("older").Context(launch, credentials.Credentials{}).Credentials
	context, dir := withSetting(strings.Repeat("x", maxCarried)).Context(launch, handed), t.TempDir()
	if context.Resources[FileName] != launch.Manifest {
		t.Errorf("YARN is told to localize %v", context.Resources)
	}
	if err := Receive(dir, context.Credentials); err != nil {
		t.Fatal(err)
	}
	if m, err := Load(dir); err == nil {
		t.Errorf("the container received a manifest with %.40v", m.Spec.Storm)
	}
}
