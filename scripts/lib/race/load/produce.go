package main

import (
	"context"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// More than the five requests in flight, so that a full batch is always waiting.
const batchesBufferedPerPartition = 8

// A burst is about one batch of records for one partition. It is used again once all are acknowledged.
// Waiting for a burst is far cheaper than franz-go's own backpressure, which starts a goroutine for each record.
type burst struct {
	records []kgo.Record
	acked   func(*kgo.Record, error)
}

func newBursts(count, size int) chan *burst {
	free := make(chan *burst, count)
	for range count {
		b := &burst{records: make([]kgo.Record, size)}
		b.acked = func(record *kgo.Record, err error) {
			check(err)
			if record == &b.records[size-1] { // A partition's records are acknowledged in order.
				free <- b
			}
		}
		free <- b
	}
	return free
}

type batchCounter struct{ atomic.Int64 }

func (c *batchCounter) OnProduceBatchWritten(kgo.BrokerMetadata, string, int32, kgo.ProduceBatchMetrics) {
	c.Add(1)
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// growHeap takes the page faults of franz-go's growing buffers before the clock starts.
func growHeap() {
	heap := make([]byte, 256<<20)
	for i := 0; i < len(heap); i += 4096 {
		heap[i] = 1
	}
	runtime.GC()
}

// produce writes as fast as the brokers acknowledge, filling a batch for each partition in turn.
func produce(o options) result {
	const recordOverhead = 10
	ctx := context.Background()
	burstSize := max(1, o.batchSize/(o.recordSize+recordOverhead))
	partitionOf := func(index int) int32 { return int32(index / burstSize % o.partitions) }
	free := newBursts(batchesBufferedPerPartition*o.partitions, burstSize)
	values := newValues(o.recordSize)
	var batches batchCounter
	client := o.connect(kgo.MaxBufferedRecords(2*cap(free)*burstSize), kgo.WithHooks(&batches))
	growHeap()

	start, cpu := time.Now(), cpuSeconds()
	for next := 0; next < o.records; {
		b, now, partition := <-free, time.Now(), partitionOf(next)
		for i := range min(burstSize, o.records-next) {
			record := &b.records[i]
			record.Partition, record.Timestamp, record.Value = partition, now, values.at(next)
			client.Produce(ctx, record, b.acked)
			next++
		}
	}
	check(client.Flush(ctx))
	seconds, cpu := time.Since(start).Seconds(), cpuSeconds()-cpu

	sum := make(checksum, o.partitions)
	for i := range o.records {
		sum.add(partitionOf(i), values.at(i))
	}
	return result{"records": o.records, "checksum": sum.String(), "seconds": seconds, "cpu_seconds": cpu,
		"batches": batches.Load()}
}

// poll fails if records stop coming.
func poll(client *kgo.Client) kgo.Fetches {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	fetches := client.PollFetches(ctx)
	check(fetches.Err())
	return fetches
}

// consume reads the records asked for.
// The high watermarks that it saw tell whether the topic holds more.
func consume(o options) result {
	client := o.connect(kgo.ConsumeTopics(o.topic), kgo.FetchMaxPartitionBytes(4<<20))
	sum := make(checksum, o.partitions)
	ends := make([]int64, o.partitions)
	records := 0
	start := time.Now()
	for records < o.records {
		poll(client).EachPartition(func(p kgo.FetchTopicPartition) {
			ends[p.Partition] = p.HighWatermark
			records += len(p.Records)
			for _, record := range p.Records {
				sum.add(p.Partition, record.Value)
			}
		})
	}
	return result{"records": records, "checksum": sum.String(), "end_offsets": ends, "seconds": time.Since(start).Seconds()}
}
