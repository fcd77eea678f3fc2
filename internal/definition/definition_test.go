package definition

import (
	"reflect"
	"strings"
	"testing"

	"github.com/jstorm-yarn/jstorm-yarn/internal/stock"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
)

// format1 is in users' file stores. Every release must read it as it stands.
const format1 = `{"format":1,"value":{"conf":{"double":2.0,"list":["é"],"unset":null,"whole":2},
"code":"rO0ABXNyACZiYWNrdHlwZS5zdG9ybS5nZW5lcmF0ZWQuU3Rvcm1Ub3BvbG9neQAAAAAAAAAAAwAAeHB6AAAALxsBjAV3b3JkcxwYAgECABwbABsBjAdkZWZhdWx0GRgEd29yZBIAFQYAABsAGwAAeA=="}}`

var sample = Definition{
	Conf: stock.Conf{"whole": int64(2), "double": 2.0, "unset": nil, "list": []any{"é"}},
	Topology: &stormthrift.StormTopology{
		Spouts: map[string]*stormthrift.SpoutSpec{"words": {
			SpoutObject: &stormthrift.ComponentObject{SerializedJava: []byte{1, 2}},
			Common: &stormthrift.ComponentCommon{
				Inputs:          map[*stormthrift.GlobalStreamId]*stormthrift.Grouping{},
				Streams:         map[string]*stormthrift.StreamInfo{"default": {OutputFields: []string{"word"}}},
				ParallelismHint: new(int32(3)),
			},
		}},
		Bolts:       map[string]*stormthrift.Bolt{},
		StateSpouts: map[string]*stormthrift.StateSpoutSpec{},
	},
}

func TestFormat1AndWhatWeWriteBothOpen(t *testing.T) {
	written, err := sample.Encode()
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{format1, string(written)} {
		if got, err := Decode([]byte(text)); err != nil || !reflect.DeepEqual(got, sample) {
			t.Errorf("%s opens as %+v, %v; we write %s", text, got, err, written)
		}
	}
}

func TestAnUnreadableDefinitionIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		`{"format":2,"value":{"conf":7}}`:      "cannot read a topology's definition: it has format 2 and this release reads format 1; use a newer jstorm-yarn",
		format1[:len(format1)/2]:               "it is damaged",
		`{"format":1,"value":{"code":"AAAA"}}`: "stormcode.ser",
	} {
		if _, err := Decode([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
