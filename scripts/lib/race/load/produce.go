package main

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A burst is records that are handed over together, and used again once all are acknowledged.
// Waiting for a burst is far cheaper than franz-go's own backpressure, which starts a goroutine for each record.
type burst struct {
	records []kgo.Record
	acked   func(*kgo.Record, error)
}

func newBursts(count, size int) chan *burst {
	free := make(chan *burst, count)
	for range count {
		b, done := &burst{records: make([]kgo.Record, size)}, 0
		b.acked = func(_ *kgo.Record, err error) { // A client calls these one at a time.
			check(err)
			if done++; done%size == 0 {
				free <- b
			}
		}
		free <- b
	}
	return free
}

type producer struct {
	options
	number      int
	client      *kgo.Client
	values      values
	keyed       []kgo.Record // Each key, with the partition that the Java client's hash gives it.
	key         []byte       // For all records, if there are no such keys.
	free        chan *burst
	recordsSent int
}

func (o options) newProducer(number int, values values, batches *batchCounter) *producer {
	p := &producer{options: o, number: number, values: values, free: newBursts(o.bursts, o.burst)}
	if o.producers > 1 {
		p.key = keyOf(number, "")
	}
	hash := kgo.StickyKeyPartitioner(nil).ForTopic(o.topic)
	for i := range o.keys {
		record := kgo.Record{Key: keyOf(number, fmt.Sprint("user-", i))}
		record.Partition = int32(hash.Partition(&record, o.partitions))
		p.keyed = append(p.keyed, record)
	}
	p.client = o.connect(kgo.MaxBufferedRecords(2*o.bursts*o.burst), kgo.WithHooks(batches))
	o.awaitProducerID(p.client)
	return p
}

func (o options) awaitProducerID(client *kgo.Client) {
	o.persist(func() error {
		_, _, err := client.ProducerID(context.Background())
		return err
	})
}

// Without keys, each burst goes to the next partition.
func (p *producer) fill(record *kgo.Record, index int) {
	record.Value = p.values.at(index + 1009*p.number)
	if p.keys == 0 {
		record.Key, record.Partition = p.key, int32((p.number+index/p.burst)%p.partitions)
	} else {
		record.Key, record.Partition = p.keyed[index%p.keys].Key, p.keyed[index%p.keys].Partition
	}
}

func (p *producer) write(records int, deadline time.Time) {
	ctx := context.Background()
	for p.recordsSent < records {
		b, now := <-p.free, time.Now()
		if now.After(deadline) {
			break
		}
		for i := range min(p.burst, records-p.recordsSent) {
			record := &b.records[i]
			p.fill(record, p.recordsSent)
			record.Timestamp = now
			p.client.Produce(ctx, record, b.acked)
			p.recordsSent++
		}
	}
	check(p.client.Flush(ctx))
}

type batchCounter struct{ batches, bytes atomic.Int64 }

func (c *batchCounter) OnProduceBatchWritten(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.ProduceBatchMetrics) {
	c.batches.Add(1)
	c.bytes.Add(int64(batch.CompressedBytes))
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

// produce writes as fast as the brokers acknowledge, until o.records are written or o.duration is over.
func produce(o options) result {
	var written batchCounter
	values := o.values()
	producers := make([]*producer, o.producers)
	for number := range producers {
		producers[number] = o.newProducer(number, values, &written)
	}
	growHeap()
	<-ready()

	start, cpu := time.Now(), cpuSeconds()
	var running sync.WaitGroup
	for _, p := range producers {
		running.Go(func() { p.write(max(1, o.records/o.producers), start.Add(o.duration)) })
	}
	running.Wait()
	seconds, cpu := time.Since(start).Seconds(), cpuSeconds()-cpu

	sum, records := o.checksum(), 0
	var record kgo.Record
	for _, p := range producers {
		records += p.recordsSent
		for i := range p.recordsSent {
			p.fill(&record, i)
			sum.add(&record)
		}
	}
	return result{"records": records, "checksum": sum.String(), "seconds": seconds, "cpu_seconds": cpu,
		"batches": written.batches.Load(), "bytes": written.bytes.Load()}
}
