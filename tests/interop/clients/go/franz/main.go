// The driver of franz-go.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"klog/interop/driver"
)

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

func write(job driver.Job, partition int32, codec string) {
	client := driver.Must(kgo.NewClient(kgo.SeedBrokers(job.Brokers...),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(codecs[codec])))
	defer client.Close()
	var records []*kgo.Record
	for _, r := range job.Records {
		record := &kgo.Record{Topic: job.Topic, Partition: partition, Timestamp: r.Timestamp, Key: r.Key, Value: r.Value}
		for _, header := range r.Headers {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: string(header.Key), Value: header.Value})
		}
		records = append(records, record)
	}
	driver.Check(client.ProduceSync(context.Background(), records...).FirstErr())
}

func read(job driver.Job) {
	starts := map[int32]kgo.Offset{}
	for partition := range job.Partitions {
		starts[partition] = kgo.NewOffset().AtStart()
	}
	client := driver.Must(kgo.NewClient(kgo.SeedBrokers(job.Brokers...),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{job.Topic: starts})))
	defer client.Close()
	for left := len(starts) * len(job.Records); left > 0; {
		fetches := client.PollFetches(context.Background())
		driver.Check(fetches.Err())
		for r := range fetches.RecordsAll() {
			record := driver.Record{Timestamp: r.Timestamp, Key: r.Key, Value: r.Value}
			for _, header := range r.Headers {
				record.Headers = append(record.Headers, driver.Header{Key: []byte(header.Key), Value: header.Value})
			}
			driver.Print(r.Partition, r.Offset, record)
			left--
		}
	}
}

func join(job driver.Membership) {
	client := driver.Must(kgo.NewClient(kgo.SeedBrokers(job.Brokers...),
		kgo.ConsumerGroup(job.Group), kgo.ConsumeTopics(job.Topic), kgo.DisableAutoCommit(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted())))
	defer client.Close()
	for left := job.Count; left > 0; {
		fetches := client.PollFetches(context.Background())
		driver.Check(fetches.Err())
		for r := range fetches.RecordsAll() {
			driver.PrintValue(r.Partition, r.Offset, r.Value)
			left--
		}
	}
	driver.Check(client.CommitUncommittedOffsets(context.Background()))
}

// transact leaves the offsets, and going back after an abort, to franz-go's session.
func transact(job driver.Transactions) {
	ctx := context.Background()
	session := driver.Must(kgo.NewGroupTransactSession(kgo.SeedBrokers(job.Brokers...), kgo.TransactionalID(job.ID),
		kgo.ConsumerGroup(job.Group), kgo.ConsumeTopics(job.Topic), kgo.FetchMaxWait(50*time.Millisecond),
		kgo.RecordPartitioner(kgo.ManualPartitioner())))
	defer session.Close()
	for _, step := range job.Steps {
		var taken []*kgo.Record
		for len(taken) == 0 {
			fetches := session.PollRecords(ctx, 1)
			driver.Check(fetches.Err())
			taken = fetches.Records()
		}
		driver.Check(session.Begin())
		for partition := range job.Partitions {
			record := &kgo.Record{Topic: job.Output, Partition: partition, Value: taken[0].Value}
			driver.Check(session.ProduceSync(ctx, record).FirstErr())
		}
		if step == "fence" {
			second := driver.Must(kgo.NewClient(kgo.SeedBrokers(job.Brokers...), kgo.TransactionalID(job.ID)))
			_, _, err := second.ProducerID(ctx)
			driver.Check(err)
			second.Close()
		}
		committed, err := session.End(ctx, step != "abort")
		// The offsets go first, and TxnOffsetCommit has only the older code.
		if step == "fence" && (errors.Is(err, kerr.ProducerFenced) || errors.Is(err, kerr.InvalidProducerEpoch)) {
			fmt.Println("fenced")
		} else if err != nil || committed != (step == "commit") {
			log.Fatalf("%s: committed is %v, and the error %v", step, committed, err)
		}
	}
}

func main() {
	if transactions, ok := driver.ReadTransactions(); ok {
		transact(transactions)
		return
	}
	if membership, ok := driver.ReadMembership(); ok {
		join(membership)
		return
	}
	job := driver.ReadJob()
	for partition, codec := range job.Codecs {
		write(job, int32(partition), codec)
	}
	read(job)
}
