package stock

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/jstorm-yarn/jstorm-yarn/internal/javaser"
	"github.com/jstorm-yarn/jstorm-yarn/internal/stormthrift"
)

// TopologyClass is the Java class in stormcode.ser. It declares no
// serialVersionUID, so each build of JStorm may have another.
const TopologyClass = "backtype.storm.generated.StormTopology"

// ackersKey is the one key that stock Nimbus stores as an Integer; all other
// whole numbers come out of its JSON parser as Longs, and some are cast to that.
const ackersKey = "topology.acker.executors"

// EncodeConf returns the content of stormconf.ser.
func EncodeConf(c Conf) ([]byte, error) {
	c, err := c.normalized()
	if err != nil {
		return nil, err
	}
	if n, ok := c[ackersKey].(int64); ok && n == int64(int32(n)) {
		c[ackersKey] = int32(n)
	}
	return javaser.Marshal(toJava(map[string]any(c)))
}

// DecodeConf reads a stormconf.ser.
func DecodeConf(data []byte) (Conf, error) {
	m, err := decodeAs[javaser.Map](data, "stormconf.ser")
	if err != nil {
		return nil, err
	}
	c, err := mapFromJava(m)
	if err != nil {
		return nil, fmt.Errorf("stormconf.ser: %w", err)
	}
	return Conf(c).normalized()
}

func toJava(v any) any {
	switch v := v.(type) {
	case []any:
		list := make(javaser.List, len(v))
		for i, item := range v {
			list[i] = toJava(item)
		}
		return list
	case map[string]any:
		m := make(javaser.Map, 0, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			m = append(m, javaser.Entry{Key: key, Value: toJava(v[key])})
		}
		return m
	}
	return v
}

func fromJava(v any) (_ any, err error) {
	switch v := v.(type) {
	case javaser.List:
		list := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			list[i], err = fromJava(v[i])
		}
		return list, err
	case javaser.Map:
		return mapFromJava(v)
	case javaser.SortedMap:
		return mapFromJava(v)
	}
	return v, nil
}

func mapFromJava(entries []javaser.Entry) (m map[string]any, err error) {
	m = make(map[string]any, len(entries))
	for _, e := range entries {
		key, ok := e.Key.(string)
		if !ok {
			return nil, errors.New("a map has a key that is not a string")
		}
		if m[key], err = fromJava(e.Value); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// EncodeTopology returns the content of stormcode.ser for workers whose
// TopologyClass has the given UID. Maps are in no fixed order, so the bytes of
// equal topologies may differ.
func EncodeTopology(t *stormthrift.StormTopology, uid int64) ([]byte, error) {
	compact := thrift.NewTMemoryBuffer()
	if err := t.Write(context.Background(), thrift.NewTCompactProtocolConf(compact, nil)); err != nil {
		return nil, fmt.Errorf("encoding the topology: %w", err)
	}
	class := &javaser.Class{Name: TopologyClass, UID: uid, Custom: true}
	return javaser.Marshal(javaser.Object{Class: class, Data: compact.Bytes()})
}

// DecodeTopology reads a stormcode.ser of any UID.
func DecodeTopology(data []byte) (*stormthrift.StormTopology, error) {
	o, err := decodeObject(data, TopologyClass, "stormcode.ser")
	if err != nil {
		return nil, err
	}
	compact := thrift.NewTMemoryBuffer()
	compact.Write(o.Data)
	t := stormthrift.NewStormTopology()
	if err := t.Read(context.Background(), thrift.NewTCompactProtocolConf(compact, nil)); err != nil {
		return nil, fmt.Errorf("stormcode.ser: %w", err)
	}
	return t, nil
}

// EncodeTimestamp returns the content of the timestamp file, which a worker
// polls to learn that its topology's files have changed.
func EncodeTimestamp(millis int64) []byte {
	padded := make([]byte, 64) // stock allocates a byte for each bit of a long
	binary.BigEndian.PutUint64(padded, uint64(millis))
	return padded
}
