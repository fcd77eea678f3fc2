// Package pb holds the protobuf messages that Hadoop and YARN exchange.
//
// They are registered under a proto package and file names of their own, so a
// program can link another Hadoop client beside them.
package pb

//go:generate go run -C ../../.. ./yarnclient/internal/pb/gen yarnclient/internal/pb/hadoop.proto yarnclient/internal/pb/records.proto yarnclient/internal/pb/calls.proto
