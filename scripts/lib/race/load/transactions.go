package main

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// transact commits one transaction after another with each producer, until o.duration is over.
// Each has o.records records, in as many partitions.
func transact(o options) result {
	ctx := context.Background()
	values, sum := o.values(), o.checksum()
	var begun atomic.Int64

	commitAll := func(client *kgo.Client, producer int, end time.Time) {
		for more := true; more; more = time.Now().Before(end) {
			number := int(begun.Add(1))
			check(client.BeginTransaction())
			for i := range o.records {
				record := &kgo.Record{Partition: int32((number + i) % o.partitions), Key: keyOf(producer, ""),
					Value: values.at(number*o.records + i)}
				sum.add(record)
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
		o.awaitProducerID(clients[producer])
	}
	<-ready()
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
	sum := o.checksum()
	records := 0
	for markers := 0; markers < o.records; {
		for record := range poll(client).RecordsAll() {
			if record.Attrs.IsControl() {
				markers++
			} else {
				records++
				sum.add(record)
			}
		}
	}
	return result{"records": records, "checksum": sum.String()}
}
