// The driver of sarama.
package main

import (
	"context"
	"log"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"klog/interop/driver"
)

func write(job driver.Job, partition int32, codec string) {
	config := sarama.NewConfig()
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Idempotent = true
	config.Net.MaxOpenRequests = 1 // Sarama's idempotence demands it.
	config.Producer.Return.Successes = true
	config.Producer.Partitioner = sarama.NewManualPartitioner
	driver.Check(config.Producer.Compression.UnmarshalText([]byte(codec)))
	producer := driver.Must(sarama.NewSyncProducer(job.Brokers, config))

	var messages []*sarama.ProducerMessage
	for _, r := range job.Records {
		message := &sarama.ProducerMessage{Topic: job.Topic, Partition: partition, Timestamp: r.Timestamp,
			Key: sarama.ByteEncoder(r.Key), Value: sarama.ByteEncoder(r.Value)}
		for _, header := range r.Headers {
			message.Headers = append(message.Headers, sarama.RecordHeader(header))
		}
		messages = append(messages, message)
	}
	driver.Check(producer.SendMessages(messages))
	driver.Check(producer.Close())
}

func read(job driver.Job) {
	config := sarama.NewConfig()
	config.Consumer.Return.Errors = true
	config.Consumer.MaxWaitTime = 100 * time.Millisecond
	consumer := driver.Must(sarama.NewConsumer(job.Brokers, config))
	for partition := range job.Partitions {
		reader := driver.Must(consumer.ConsumePartition(job.Topic, partition, sarama.OffsetOldest))
		for range job.Records {
			select {
			case err := <-reader.Errors():
				log.Fatal(err)
			case message := <-reader.Messages():
				record := driver.Record{Timestamp: message.Timestamp, Key: message.Key, Value: message.Value}
				for _, header := range message.Headers {
					record.Headers = append(record.Headers, driver.Header(*header))
				}
				driver.Print(message.Partition, message.Offset, record)
			}
		}
		reader.AsyncClose()
	}
}

// member ends its session after the last record, and sarama then commits what was marked.
type member struct {
	left atomic.Int64
	done context.CancelFunc
}

func (*member) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*member) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (m *member) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		driver.PrintValue(message.Partition, message.Offset, message.Value)
		session.MarkMessage(message, "")
		if m.left.Add(-1) == 0 {
			m.done()
		}
	}
	return nil
}

func join(job driver.Membership) {
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.MaxWaitTime = 100 * time.Millisecond
	group := driver.Must(sarama.NewConsumerGroup(job.Brokers, job.Group, config))
	running, done := context.WithCancel(context.Background())
	defer done()
	handler := &member{done: done}
	handler.left.Store(int64(job.Count))
	for running.Err() == nil {
		driver.Check(group.Consume(running, []string{job.Topic}, handler))
	}
	driver.Check(group.Close())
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
