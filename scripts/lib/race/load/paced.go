package main

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A schedule gives record i its partition, and the time at which it is meant to be sent. Timing from there, and not
// from the send, charges a stall to every record that it delays.
type schedule struct {
	start      time.Time
	interval   time.Duration
	partitions int
}

func (s schedule) due(index int) time.Time { return s.start.Add(time.Duration(index) * s.interval) }
func (s schedule) indexOf(record *kgo.Record) int {
	return int(record.Offset)*s.partitions + int(record.Partition)
}

// time.Sleep rounds up to a millisecond in a process that is otherwise idle.
func sleepUntil(when time.Time) {
	for left := time.Until(when); left > 0; left = time.Until(when) {
		span := syscall.NsecToTimespec(left.Nanoseconds())
		_ = syscall.Nanosleep(&span, nil) // A signal only makes it go round again.
	}
}

// What the live consumer saw.
type arrivals struct {
	delays  []time.Duration
	sum     checksum
	trimmed bool
}

// watch reads until it has as many records as `total` names. It leaves the first `unmeasured` untimed.
func (o options) watch(plan schedule, unmeasured int, total *atomic.Int64) arrivals {
	client := o.connect(kgo.ConsumeTopics(o.topic))
	seen := arrivals{sum: o.checksum()}
	for count := int64(0); total.Load() == 0 || count < total.Load(); {
		fetches := poll(client)
		now := time.Now()
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			seen.trimmed = seen.trimmed || p.LogStartOffset > 0
			for _, record := range p.Records {
				count++
				seen.sum.add(record)
				if index := plan.indexOf(record); index >= unmeasured {
					seen.delays = append(seen.delays, now.Sub(plan.due(index)))
				}
			}
		})
	}
	return seen
}

// paced writes at a steady rate, and times each record until a consumer has it. It is ready after a second that is not
// measured, and goes on for o.duration and until the standard input closes.
func paced(o options) result {
	ctx := context.Background()
	client := o.connect(kgo.MaxBufferedRecords(120 * o.rate))
	o.awaitProducerID(client)
	values, sum := o.values(), o.checksum()
	growHeap()

	plan := schedule{time.Now(), time.Second / time.Duration(o.rate), o.partitions}
	var total atomic.Int64
	watched := make(chan arrivals)
	go func() { watched <- o.watch(plan, o.rate, &total) }()

	sent := 0
	send := func() {
		sleepUntil(plan.due(sent))
		record := &kgo.Record{Partition: int32(sent % o.partitions), Value: values.at(sent)}
		sum.add(record)
		client.Produce(ctx, record, func(_ *kgo.Record, err error) { check(err) })
		sent++
	}
	for sent < o.rate {
		send()
	}
	for closed, end := ready(), time.Now().Add(o.duration); time.Now().Before(end) || !isClosed(closed); {
		send()
	}
	total.Store(int64(sent + 1)) // Known before the last record is sent, so the consumer never waits for another.
	send()
	check(client.Flush(ctx))

	seen := <-watched
	if seen.sum.String() != sum.String() {
		check(errors.New("the consumer did not read what was written"))
	}
	slices.Sort(seen.delays)
	millis := func(share float64) float64 {
		return seen.delays[int(share*float64(len(seen.delays)-1))].Seconds() * 1000
	}
	return result{"records": len(seen.delays), "p50": millis(0.5), "p99": millis(0.99), "longest": millis(1),
		"trimmed": seen.trimmed}
}
