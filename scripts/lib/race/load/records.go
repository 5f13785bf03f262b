package main

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"

	"github.com/twmb/franz-go/pkg/kgo"
)

// values are made ahead, so making a record costs neither a copy nor an allocation.
type values [][]byte

const distinctValues = 1 << 16

func (v values) at(index int) []byte { return v[index%distinctValues] }

func (o options) values() values {
	if o.compression != "none" {
		return events(o.recordSize)
	}
	block := make([]byte, distinctValues+o.recordSize)
	must(rand.NewChaCha8([32]byte{}).Read(block))
	windows := make(values, distinctValues)
	for i := range windows {
		windows[i] = block[i:][:o.recordSize]
	}
	return windows
}

// events are JSON orders of about that size: fixed names, a small vocabulary, and ids that do not compress.
func events(size int) values {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	all := make(values, distinctValues)
	for i := range all {
		event := fmt.Appendf(nil, `{"id":"%016x","at":%d,"customer":%d,"status":"%s","country":"%s","items":[`,
			random.Uint64(), 1_800_000_000_000+i*7, random.IntN(1e6), pick("placed", "paid", "shipped", "returned"),
			pick("BR", "DE", "IN", "JP", "NG", "US"))
		for len(event) < size-40 {
			event = fmt.Appendf(event, `{"sku":"SKU-%05d","name":"%s %s","quantity":%d,"cents":%d},`, random.IntN(2e4),
				pick("red", "plain", "large", "folding", "spare"), pick("chair", "lamp", "kettle", "cable", "notebook"),
				1+random.IntN(4), 99+100*random.IntN(200))
		}
		all[i] = append(event[:len(event)-1], "]}"...)
	}
	return all
}

// A key starts with the number of its producer. A producer that is alone needs none.
func keyOf(producer int, rest string) []byte {
	return append(binary.BigEndian.AppendUint16(nil, uint16(producer)), rest...)
}

// checksum depends on every value, and on the order of each producer's values in each partition.
// ../outside/ computes it too.
type checksum struct {
	partitions int
	slots      []uint64
}

func (o options) checksum() checksum {
	return checksum{o.partitions, make([]uint64, o.producers*o.partitions)}
}

const multiplier = 1_000_003

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (c checksum) add(record *kgo.Record) {
	slot := int(record.Partition)
	if record.Key != nil {
		slot += int(binary.BigEndian.Uint16(record.Key)) * c.partitions
	}
	c.slots[slot] = c.slots[slot]*multiplier + uint64(crc32.Checksum(record.Value, castagnoli))
}

func (c checksum) String() string {
	var all uint64
	for _, slot := range c.slots {
		all = all*multiplier + slot
	}
	return fmt.Sprintf("%x", all)
}
