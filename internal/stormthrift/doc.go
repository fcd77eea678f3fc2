// Package stormthrift is the Nimbus Thrift service of JStorm 2.2.1 and the
// structs that it carries, generated from nimbus.thrift by Thrift 0.22.
//
// Some of the Go mapping is easy to trip over:
//
//   - ComponentCommon.Inputs is keyed by pointer. Range over it; a lookup with
//     an equal key finds nothing.
//   - A union is a struct of which exactly one field is non-nil. Reading does
//     not check that, and writing does. An empty, non-nil Grouping.Fields is the
//     global grouping.
//   - A nil struct in a required field is written as an empty one, which Java
//     refuses when that struct has required fields of its own.
//   - A struct argument that the caller left out reaches the handler as nil.
//   - Maps are written in Go's random order, so equal values may differ as bytes.
package stormthrift

//go:generate thrift --gen go:skip_remote -out .. nimbus.thrift
//go:generate rm GoUnusedProtection__.go nimbus-consts.go
//go:generate gofmt -w nimbus.go
