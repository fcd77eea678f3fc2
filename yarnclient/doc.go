// Package yarnclient runs applications on Hadoop YARN 2.10 to 3.5, without a JVM.
//
// A [Client] submits and inspects applications. Inside the first container, a
// [Master] registers, asks for further containers and starts them. Their types
// are plain values that survive encoding/json.
//
// Every exchange with a server has a deadline, even if its context has none.
// A call tries each ResourceManager of a highly available set once, starting
// with the last one that answered, and then fails with [ErrUnavailable]. Longer
// retries are the caller's.
//
// On a Kerberized cluster, give [NewClientAs] a login, and put an [HDFSToken] in
// each launch context. No connection has less protection than
// hadoop.rpc.protection asks for.
//
// The packages below can be used alone: hadoopconf reads the configuration,
// credentials the token files, ipc speaks Hadoop's RPC, and digestmd5 and kerberos
// its logins.
package yarnclient
