//go:build services

// Package yarn_test runs clusters on the sandbox. A test named for a scenario
// stands for a failure that operators of such systems have reported.
package yarn_test

import (
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
