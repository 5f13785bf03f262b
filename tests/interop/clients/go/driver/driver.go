// Package driver is the command line and the record lines that ../../../drivers.py describes.
package driver

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"time"
)

type Header struct{ Key, Value []byte }

// Record tells a null (nil) from an empty key or value.
type Record struct {
	Timestamp  time.Time
	Key, Value []byte
	Headers    []Header
}

type Job struct {
	Brokers    []string
	Topic      string
	Partitions int32
	Codecs     []string
	Records    []Record
}

// Membership is the job of the command line that starts with "join".
type Membership struct {
	Brokers      []string
	Topic, Group string
	Count        int
}

func ReadMembership() (Membership, bool) {
	if os.Args[1] != "join" {
		return Membership{}, false
	}
	return Membership{strings.Split(os.Args[2], ","), os.Args[3], os.Args[4], Must(strconv.Atoi(os.Args[6]))}, true
}

// Transactions is the job of the command line that starts with "transact".
type Transactions struct {
	Brokers              []string
	Topic, Group, Output string
	Partitions           int32
	ID                   string
	Steps                []string
}

func ReadTransactions() (Transactions, bool) {
	if os.Args[1] != "transact" {
		return Transactions{}, false
	}
	return Transactions{strings.Split(os.Args[2], ","), os.Args[3], os.Args[4], os.Args[5],
		int32(Must(strconv.Atoi(os.Args[6]))), os.Args[7], os.Args[8:]}, true
}

func PrintValue(partition int32, offset int64, value []byte) {
	fmt.Printf("%d,%d,%s\n", partition, offset, value)
}

func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// ReadJob reads the arguments and the standard input.
func ReadJob() Job {
	job := Job{
		Brokers:    strings.Split(os.Args[1], ","),
		Topic:      os.Args[2],
		Partitions: int32(Must(strconv.Atoi(os.Args[3]))),
		Codecs:     os.Args[4:],
	}
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		fields := strings.Split(lines.Text(), ",")
		record := Record{
			Timestamp: time.UnixMilli(Must(strconv.ParseInt(fields[0], 10, 64))),
			Key:       decode(fields[1]),
			Value:     decode(fields[2]),
		}
		for i := 3; i < len(fields); i += 2 {
			record.Headers = append(record.Headers, Header{decode(fields[i]), decode(fields[i+1])})
		}
		job.Records = append(job.Records, record)
	}
	Check(lines.Err())
	return job
}

func Print(partition int32, offset int64, record Record) {
	fmt.Printf("%d,%d,%d,%s,%s", partition, offset, record.Timestamp.UnixMilli(), encode(record.Key), encode(record.Value))
	for _, header := range record.Headers {
		fmt.Printf(",%s,%s", encode(header.Key), encode(header.Value))
	}
	fmt.Println()
}

func decode(field string) []byte {
	if field == "-" {
		return nil
	}
	return Must(hex.DecodeString(field))
}

func encode(bytes []byte) string {
	if bytes == nil {
		return "-"
	}
	return hex.EncodeToString(bytes)
}
