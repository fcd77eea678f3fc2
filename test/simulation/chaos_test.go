//go:build chaos

package simulation

import "testing"

func TestChaosSimulation(t *testing.T) { play(t, 10_000) }
