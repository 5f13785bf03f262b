package main

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// firstAck is started before the cluster. It creates a topic as soon as it can, writes a record, and tells when.
func firstAck(o options) result {
	client := o.connect()
	report(result{"ready": true})
	o.awaitBrokers(client)
	o.persist(func() error { return o.createTopic(client) })
	check(client.ProduceSync(context.Background(), kgo.StringRecord("first")).FirstErr())
	return result{"unix_ns": time.Now().UnixNano()}
}

// firstJoin subscribes to firstAck's topic in the cluster's first group, and times the wait for its record.
func firstJoin(o options) result {
	started := time.Now()
	client := o.connect(kgo.ConsumerGroup("first"), kgo.ConsumeTopics(o.topic), kgo.DisableAutoCommit())
	defer client.Close()
	var records []*kgo.Record
	o.persist(func() error {
		fetches := client.PollFetches(context.Background())
		if records = fetches.Records(); len(records) > 0 {
			return nil
		}
		return errors.Join(errors.New("no record came"), fetches.Err())
	})
	return result{"seconds": time.Since(started).Seconds(), "value": string(records[0].Value)}
}

// stall writes one record at a time to partition 0, and finds the longest wait between two acknowledgements.
// The caller kills a broker once this has reported that it is ready, and then closes the standard input.
func stall(o options) result {
	const steady = 200 // Records before the kill, and again after it.
	client := o.connect()
	values, sum := o.values(), o.checksum()
	records := 0
	var last time.Time
	var longest time.Duration
	write := func() {
		record := kgo.SliceRecord(values.at(records))
		check(client.ProduceSync(context.Background(), record).FirstErr())
		sum.add(record)
		records++
		longest, last = max(longest, time.Since(last)), time.Now()
		time.Sleep(time.Millisecond)
	}

	for range steady {
		write()
	}
	longest = 0
	for killed := ready(); !isClosed(killed); {
		write()
	}
	for range steady {
		write()
	}
	return result{"records": records, "checksum": sum.String(), "longest_seconds": longest.Seconds()}
}
