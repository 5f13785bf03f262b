// The benchmark's client: the same program, on franz-go, drives klog and Apache Kafka.
//
//	load VERB -brokers LIST [options]
//
// Each verb prints its results as JSON objects, one a line. ../client.py is the caller.
package main

import (
	"crypto/tls"
	"encoding/json"
	"flag"
	"io"
	"log"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type options struct {
	brokers     string
	tls         bool
	topic       string
	partitions  int
	configs     string
	leader      int
	records     int
	recordSize  int
	batchSize   int
	burst       int
	bursts      int
	keys        int
	compression string
	linger      time.Duration
	producers   int
	consumers   int
	rate        int
	kind        string
	count       int
	directory   string
	duration    time.Duration
	backoff     time.Duration
}

type result map[string]any

var verbs = map[string]func(options) result{
	"create":         create,
	"delete":         remove,
	"controller":     controller,
	"await-replicas": awaitReplicas,
	"produce":        produce,
	"consume":        consume,
	"reread":         reread,
	"paced":          paced,
	"first-ack":      firstAck,
	"first-join":     firstJoin,
	"stall":          stall,
	"transact":       transact,
	"read-committed": readCommitted,
	"occupy":         occupy,
	"bare-loop":      bareLoop,
}

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(),
	"lz4":  kgo.Lz4Compression(),
	"zstd": kgo.ZstdCompression(),
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 || verbs[os.Args[1]] == nil {
		log.Fatalf("usage: load %s [options]", strings.Join(slices.Sorted(maps.Keys(verbs)), "|"))
	}
	var o options
	flag.StringVar(&o.brokers, "brokers", "", "the addresses of all brokers, separated by commas")
	flag.BoolVar(&o.tls, "tls", false, "speak TLS to them")
	flag.StringVar(&o.topic, "topic", "", "the topic")
	flag.IntVar(&o.partitions, "partitions", 1, "its number of partitions")
	flag.StringVar(&o.configs, "configs", "", "create: its settings, as KEY=VALUE separated by commas")
	flag.IntVar(&o.leader, "leader", 0, "create: the leader of its one partition")
	flag.IntVar(&o.records, "records", 0, "how many records to write or read; transact: in each transaction")
	flag.IntVar(&o.recordSize, "record-size", 100, "the bytes of each value")
	flag.IntVar(&o.batchSize, "batch-size", 1_000_000, "the most bytes in a batch")
	flag.IntVar(&o.burst, "burst", 1, "produce: how many records a producer hands over at a time")
	flag.IntVar(&o.bursts, "bursts", 1, "produce: how many of those it leaves unacknowledged")
	flag.IntVar(&o.keys, "keys", 0, "produce: how many keys each producer has, which choose the partitions")
	flag.StringVar(&o.compression, "compression", "none", "none, or lz4 or zstd, under which values are JSON")
	flag.DurationVar(&o.linger, "linger", 5*time.Millisecond, "how long a batch waits for more records")
	flag.IntVar(&o.producers, "producers", 1, "how many write at once, each with connections of its own")
	flag.IntVar(&o.consumers, "consumers", 1, "how many read the whole topic at once")
	flag.IntVar(&o.rate, "rate", 0, "paced: records a second")
	flag.StringVar(&o.kind, "kind", "", "occupy: partitions, connections or groups")
	flag.IntVar(&o.count, "count", 0, "occupy: how many")
	flag.StringVar(&o.directory, "directory", "", "bare-loop: where its file goes")
	flag.DurationVar(&o.duration, "duration", 0, "for how long")
	flag.DurationVar(&o.backoff, "backoff", 50*time.Millisecond, "the retry backoff and the metadata minimum age")
	check(flag.CommandLine.Parse(os.Args[2:]))
	if _, known := codecs[o.compression]; !known {
		log.Fatalf("load: there is no codec named %q", o.compression)
	}

	// The live heap is small and steady, so collect seldom: the brokers need the CPU.
	debug.SetGCPercent(400)
	report(verbs[os.Args[1]](o))
}

func (o options) addresses() []string {
	if o.brokers == "" {
		log.Fatal("load: -brokers is required")
	}
	return strings.Split(o.brokers, ",")
}

// Every broker holds every partition.
func (o options) replicas() int { return len(o.addresses()) }

// connect makes a client with the settings of every run. franz-go is idempotent with acks=all unless told otherwise.
func (o options) connect(more ...kgo.Opt) *kgo.Client {
	if o.tls {
		// The brokers are the race's own, on loopback, and no handshake is timed.
		more = append(more, kgo.DialTLSConfig(&tls.Config{InsecureSkipVerify: true}))
	}
	return must(kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(o.addresses()...),
		kgo.RetryBackoffFn(func(int) time.Duration { return o.backoff }),
		kgo.MetadataMinAge(o.backoff),
		kgo.UnknownTopicRetries(-1),
		kgo.DisableClientMetrics(),
		kgo.DefaultProduceTopic(o.topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(codecs[o.compression]),
		kgo.ProducerBatchMaxBytes(int32(o.batchSize)),
		kgo.ProducerLinger(o.linger),
	}, more...)...))
}

func report(r result) {
	check(json.NewEncoder(os.Stdout).Encode(r))
}

// ready tells the caller that the preparations are over. The channel closes when the caller closes the standard input.
func ready() <-chan struct{} {
	closed := make(chan struct{})
	go func() {
		must(io.ReadAll(os.Stdin))
		close(closed)
	}()
	report(result{"ready": true})
	return closed
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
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
