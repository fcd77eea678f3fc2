// Package stock holds the objects and files that the stock JStorm 2.2.1 worker
// reads and writes, as plain Go values with their encodings.
package stock
