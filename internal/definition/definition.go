// Package definition is the stored form of what a user submitted: a topology's
// graph and conf. It holds nothing that depends on the runtime's build, so it
// serves whichever runtime the cluster is next started with.
package definition

import (
	"fmt"

	"github.com/jstorm-yarn/jstorm-yarn/internal/state"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
)

// Definition is a topology, without its system components, and its own conf.
type Definition struct {
	Conf     stock.Conf
	Topology *stormthrift.StormTopology
}

type stored struct {
	Conf stock.Conf `json:"conf"`
	// Code is a stormcode.ser whose serialVersionUID is zero.
	Code []byte `json:"code"`
}

// Encode gives the stored form.
func (d Definition) Encode() ([]byte, error) {
	code, err := stock.EncodeTopology(d.Topology, 0)
	return state.Encode(stored{d.Conf, code}), err
}

// Decode reads what Encode wrote.
func Decode(data []byte) (Definition, error) {
	s, err := state.Decode[stored](data)
	if err != nil {
		return Definition{}, fmt.Errorf("cannot read a topology's definition: %w", err)
	}
	topology, err := stock.DecodeTopology(s.Code)
	return Definition{s.Conf, topology}, err
}
