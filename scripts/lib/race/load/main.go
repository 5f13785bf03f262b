// The benchmark's client: the same program, on franz-go, drives klog and Apache Kafka.
//
//	load VERB -brokers LIST [options]
//
// Each verb prints its result as one JSON object. ../client.py is the caller.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const replicas = 3

type options struct {
	brokers    string
	topic      string
	partitions int
	leader     int
	records    int
	recordSize int
	batchSize  int
	producers  int
	duration   time.Duration
	backoff    time.Duration
}

type result map[string]any

var verbs = map[string]func(options) result{
	"create":         create,
	"delete":         remove,
	"controller":     controller,
	"produce":        produce,
	"consume":        consume,
	"first-ack":      firstAck,
	"first-join":     firstJoin,
	"stall":          stall,
	"transact":       transact,
	"read-committed": readCommitted,
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 || verbs[os.Args[1]] == nil {
		log.Fatal("usage: load create|delete|controller|produce|consume|first-ack|first-join|stall|transact|read-committed [options]")
	}
	var o options
	flag.StringVar(&o.brokers, "brokers", "", "addresses, separated by commas")
	flag.StringVar(&o.topic, "topic", "", "the topic")
	flag.IntVar(&o.partitions, "partitions", 1, "its number of partitions")
	flag.IntVar(&o.leader, "leader", 0, "create: the leader of its one partition, of brokers 1 to 3")
	flag.IntVar(&o.records, "records", 0, "how many records to write or read; transact: in each transaction")
	flag.IntVar(&o.recordSize, "record-size", 100, "the bytes of each value")
	flag.IntVar(&o.batchSize, "batch-size", 1_000_000, "the most bytes in a batch")
	flag.IntVar(&o.producers, "producers", 1, "how many transactional producers write at once")
	flag.DurationVar(&o.duration, "duration", 0, "for how long")
	flag.DurationVar(&o.backoff, "backoff", 50*time.Millisecond, "the retry backoff and the metadata minimum age")
	check(flag.CommandLine.Parse(os.Args[2:]))
	if o.brokers == "" {
		log.Fatal("load: -brokers is required")
	}

	// The live heap is small and steady, so collect seldom: the brokers need the CPU.
	debug.SetGCPercent(400)
	report(verbs[os.Args[1]](o))
}

// connect makes a client with the settings of every run. franz-go is idempotent with acks=all unless told otherwise.
func (o options) connect(more ...kgo.Opt) *kgo.Client {
	return must(kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(strings.Split(o.brokers, ",")...),
		kgo.RetryBackoffFn(func(int) time.Duration { return o.backoff }),
		kgo.MetadataMinAge(o.backoff),
		kgo.UnknownTopicRetries(-1),
		kgo.DisableClientMetrics(),
		kgo.DefaultProduceTopic(o.topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(int32(o.batchSize)),
		kgo.ProducerLinger(5 * time.Millisecond),
	}, more...)...))
}

func report(r result) {
	check(json.NewEncoder(os.Stdout).Encode(r))
}

func check(err error) {
	if err != nil {
		log.Fatalf("load %s: %v", os.Args[1], err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
