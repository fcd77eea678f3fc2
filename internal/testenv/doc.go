// Package testenv gives tests real services: Hadoop, ZooKeeper and the stock
// JStorm runtime, all through scripts/sandbox.sh. It needs Linux, Java and
// Maven, and so the build tag "services".
package testenv
