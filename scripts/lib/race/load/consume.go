package main

import (
	"context"
	"errors"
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

func (o options) readTopic() reading {
	client := o.connect(kgo.ConsumeTopics(o.topic), kgo.FetchMaxPartitionBytes(4<<20))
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
		running.Go(func() { readings[i] = o.readTopic() })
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
