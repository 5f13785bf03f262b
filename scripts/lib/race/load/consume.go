package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// poll fails if records stop coming.
func poll(client *kgo.Client) kgo.Fetches {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	fetches := client.PollFetches(ctx)
	check(fetches.Err())
	return fetches
}

// What one consumer has read. The high watermarks that it saw tell whether the topic holds more.
type reading struct {
	records int
	sum     checksum
	ends    []int64
}

func (o options) newConsumer() *kgo.Client {
	return o.connect(kgo.ConsumeTopics(o.topic), kgo.FetchMaxPartitionBytes(4<<20))
}

func (o options) readTopic(client *kgo.Client) reading {
	read := reading{sum: o.checksum(), ends: make([]int64, o.partitions)}
	for read.records < o.records {
		poll(client).EachPartition(func(p kgo.FetchTopicPartition) {
			read.ends[p.Partition] = p.HighWatermark
			read.records += len(p.Records)
			for _, record := range p.Records {
				read.sum.add(record)
			}
		})
	}
	return read
}

// consume has each consumer read the records asked for.
func consume(o options) result {
	growHeap()
	<-ready()
	readings := make([]reading, o.consumers)
	start, cpu := time.Now(), cpuSeconds()
	var running sync.WaitGroup
	for i := range readings {
		running.Go(func() { readings[i] = o.readTopic(o.newConsumer()) })
	}
	running.Wait()
	seconds, cpu := time.Since(start).Seconds(), cpuSeconds()-cpu

	first := readings[0]
	for _, other := range readings {
		if other.sum.String() != first.sum.String() {
			check(errors.New("two consumers read different records"))
		}
	}
	return result{"records": first.records, "checksum": first.sum.String(), "end_offsets": first.ends,
		"seconds": seconds, "cpu_seconds": cpu}
}

// reread reads the topic over and over, until the standard input closes.
func reread(o options) result {
	growHeap()
	sums := map[string]bool{}
	for closed := ready(); !isClosed(closed); {
		client := o.newConsumer()
		sums[o.readTopic(client).sum.String()] = true
		client.Close()
	}
	return result{"checksums": slices.Collect(maps.Keys(sums))}
}
