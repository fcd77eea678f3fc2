// Package stocktest lets a test ask the published JStorm jar what is right.
// It needs Java and Maven, and so the build tag "services".
package stocktest
