// Package rpc carries Nimbus's Thrift calls over TCP.
//
// Each message is Thrift's binary protocol after a four-byte length. With a
// secret, the connection starts with a SASL DIGEST-MD5 login, as the stock
// DigestSaslTransportPlugin makes one. The login proves that both sides know
// the secret; the calls that follow are neither signed nor encrypted.
package rpc
