package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Each gives the function that uses all o.count of its kind once, making those that are missing.
var occupants = map[string]func(options) func(){
	"partitions":  options.partitionUser,
	"connections": options.connectionUser,
	"groups":      options.groupUser,
}

// occupy keeps many partitions, connections or groups. For each line of its input it uses them all, and reports.
func occupy(o options) result {
	if occupants[o.kind] == nil {
		check(fmt.Errorf("cannot occupy %q", o.kind))
	}
	useAll := occupants[o.kind](o)
	report(result{"ready": true})
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		useAll()
		report(result{})
	}
	return result{}
}

// A partition is used by having a record acknowledged.
func (o options) partitionUser() func() {
	o.partitions = o.count
	client := o.connect(kgo.MaxBufferedRecords(o.count + 1))
	create := sync.OnceFunc(func() { o.persist(func() error { return o.createTopic(client) }) })
	return func() {
		create()
		records := make([]*kgo.Record, o.count)
		for i := range records {
			records[i] = &kgo.Record{Partition: int32(i), Value: []byte("here")}
		}
		check(client.ProduceSync(context.Background(), records...).FirstErr())
	}
}

// A connection is used by asking for the API versions. One that fails is made again, to the next broker.
func (o options) connectionUser() func() {
	request := kmsg.NewRequestFormatter().AppendRequest(nil, kmsg.NewPtrApiVersionsRequest(), 0)
	ask := func(connection net.Conn) error {
		var size int32
		if _, err := connection.Write(request); err != nil {
			return err
		}
		if err := binary.Read(connection, binary.BigEndian, &size); err != nil {
			return err
		}
		_, err := io.CopyN(io.Discard, connection, int64(size))
		return err
	}
	connections := make([]net.Conn, o.count)
	use := func(i int) (err error) {
		for attempt := range o.replicas() + 1 {
			if connections[i] == nil {
				connections[i], err = net.Dial("tcp", o.addresses()[(i+attempt)%o.replicas()])
			}
			if connections[i] != nil {
				if err = ask(connections[i]); err == nil {
					return nil
				}
				connections[i].Close()
				connections[i] = nil
			}
		}
		return err
	}
	return func() { o.forAll(use) }
}

// forAll uses each until that succeeds, 16 at a time.
func (o options) forAll(use func(int) error) {
	const atOnce = 16
	var running sync.WaitGroup
	for first := range atOnce {
		running.Go(func() {
			for i := first; i < o.count; i += atOnce {
				o.persist(func() error { return use(i) })
			}
		})
	}
	running.Wait()
}

// A group is used by having its one static member join, sync and commit. The member sends no heartbeats in between.
func (o options) groupUser() func() {
	o.persist(func() error { return o.createTopic(o.connect()) })
	return func() {
		client := o.connect() // An old one would back off once for each group whose coordinator has moved.
		defer client.Close()
		o.forAll(func(i int) error { return o.joinAndCommit(client, fmt.Sprint("group-", i)) })
	}
}

func (o options) joinAndCommit(client *kgo.Client, group string) error {
	const session = 30 * time.Minute
	ctx, instance := context.Background(), kmsg.StringPtr("only")
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{o.topic}}
	join := kmsg.JoinGroupRequest{Group: group, InstanceID: instance, ProtocolType: "consumer",
		SessionTimeoutMillis: int32(session.Milliseconds()), RebalanceTimeoutMillis: 10_000,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}}}
	joined, err := join.RequestWith(ctx, client)
	if err == nil {
		err = kerr.ErrorForCode(joined.ErrorCode)
	}
	if err != nil {
		return err
	}

	assign := kmsg.SyncGroupRequest{Group: group, InstanceID: instance, MemberID: joined.MemberID,
		Generation: joined.Generation}
	assigned, err := assign.RequestWith(ctx, client)
	if err == nil {
		err = kerr.ErrorForCode(assigned.ErrorCode)
	}
	if err != nil {
		return err
	}

	commit := kmsg.OffsetCommitRequest{Group: group, InstanceID: instance, MemberID: joined.MemberID,
		Generation: joined.Generation, Topics: []kmsg.OffsetCommitRequestTopic{
			{Topic: o.topic, Partitions: make([]kmsg.OffsetCommitRequestTopicPartition, 1)}}}
	committed, err := commit.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(committed.Topics[0].Partitions[0].ErrorCode)
}
