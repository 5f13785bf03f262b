package main

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A record's key is the number of its producer. Producers race, so the checksum has an entry for each in each partition.
func (o options) slot(record *kgo.Record) int32 {
	return int32(int(record.Key[0])*o.partitions) + record.Partition
}

// transact commits one transaction after another with each producer, until o.duration is over.
// Each has o.records records, in as many partitions.
func transact(o options) result {
	ctx := context.Background()
	values := newValues(o.recordSize)
	sum := make(checksum, o.producers*o.partitions)
	var begun atomic.Int64

	commitAll := func(client *kgo.Client, producer int, end time.Time) {
		for more := true; more; more = time.Now().Before(end) {
			number := int(begun.Add(1))
			check(client.BeginTransaction())
			for i := range o.records {
				record := &kgo.Record{Partition: int32((number + i) % o.partitions), Key: []byte{byte(producer)},
					Value: values.at(number*o.records + i)}
				sum.add(o.slot(record), record.Value)
				client.Produce(ctx, record, func(_ *kgo.Record, err error) { check(err) })
			}
			check(client.Flush(ctx)) // It cuts the linger short.
			check(client.EndTransaction(ctx, kgo.TryCommit))
		}
	}

	clients := make([]*kgo.Client, o.producers)
	for producer := range clients {
		// The same ids in every run, so that all runs have the same coordinators.
		clients[producer] = o.connect(kgo.TransactionalID(fmt.Sprint("race-", producer)),
			kgo.ConcurrentTransactionsBackoff(time.Millisecond))
		o.persist(func() error {
			_, _, err := clients[producer].ProducerID(ctx)
			return err
		})
	}
	start, cpu := time.Now(), cpuSeconds()
	var running sync.WaitGroup
	for producer, client := range clients {
		running.Go(func() { commitAll(client, producer, start.Add(o.duration)) })
	}
	running.Wait()
	return result{"transactions": begun.Load(), "records": int(begun.Load()) * o.records, "checksum": sum.String(),
		"seconds": time.Since(start).Seconds(), "cpu_seconds": cpuSeconds() - cpu}
}

// readCommitted reads what transact wrote, up to the last marker. There is one for each record.
func readCommitted(o options) result {
	client := o.connect(kgo.ConsumeTopics(o.topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	sum := make(checksum, o.producers*o.partitions)
	records := 0
	for markers := 0; markers < o.records; {
		for record := range poll(client).RecordsAll() {
			if record.Attrs.IsControl() {
				markers++
			} else {
				records++
				sum.add(o.slot(record), record.Value)
			}
		}
	}
	return result{"records": records, "checksum": sum.String()}
}
