package main

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
)

// values are windows on one block of random bytes, so making a record costs neither a copy nor an allocation.
type values struct {
	block []byte
	size  int
}

const distinctValues = 1 << 16

func newValues(size int) values {
	block := make([]byte, distinctValues+size)
	must(rand.NewChaCha8([32]byte{}).Read(block))
	return values{block, size}
}

func (v values) at(index int) []byte {
	return v.block[index%distinctValues:][:v.size]
}

// checksum has an entry for each partition, which depends on every value there and on their order.
type checksum []uint64

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (c checksum) add(partition int32, value []byte) {
	c[partition] = c[partition]*1_000_003 + uint64(crc32.Checksum(value, castagnoli))
}

func (c checksum) String() string {
	return fmt.Sprintf("%x", []uint64(c))
}
