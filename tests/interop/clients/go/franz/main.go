// The driver of franz-go.
package main

import (
	"context"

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
		kgo.ConsumerGroup(job.Group), kgo.ConsumeTopics(job.Topic), kgo.DisableAutoCommit()))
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

func main() {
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
