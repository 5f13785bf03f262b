package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// persist retries, because a cluster that is starting, or taking back a node, refuses for a while.
func (o options) persist(attempt func() error) {
	deadline := time.Now().Add(2 * time.Minute)
	for err := attempt(); err != nil; err = attempt() {
		if time.Now().After(deadline) {
			check(err)
		}
		time.Sleep(o.backoff)
	}
}

func (o options) createTopic(client *kgo.Client) error {
	topic := kmsg.CreateTopicsRequestTopic{Topic: o.topic, NumPartitions: int32(o.partitions), ReplicationFactor: int16(o.replicas())}
	for _, config := range strings.FieldsFunc(o.configs, func(r rune) bool { return r == ',' }) {
		name, value, _ := strings.Cut(config, "=")
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	if o.leader != 0 {
		var brokers []int32
		for i := range o.replicas() {
			brokers = append(brokers, int32((o.leader-1+i)%o.replicas()+1))
		}
		topic.NumPartitions, topic.ReplicationFactor = -1, -1
		topic.ReplicaAssignment = []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: brokers}}
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(context.Background(), client)
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(response.Topics[0].ErrorCode); !errors.Is(err, kerr.TopicAlreadyExists) {
		return err
	}
	return nil
}

// settled checks that the broker sees every partition in sync and led by its first replica.
func (o options) settled(broker *kgo.Broker) error {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &o.topic}}
	response, err := request.RequestWith(context.Background(), broker)
	if err != nil {
		return err
	}
	topic := response.Topics[0]
	if slices.ContainsFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool {
		return len(p.ISR) < o.replicas() || p.Leader != p.Replicas[0]
	}) {
		return fmt.Errorf("%s lacks in-sync replicas or preferred leaders", o.topic)
	}
	return kerr.ErrorForCode(topic.ErrorCode)
}

// awaitBrokers returns once all brokers are live.
func (o options) awaitBrokers(client *kgo.Client) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{}
	o.persist(func() error {
		response, err := request.RequestWith(context.Background(), client)
		if err == nil && len(response.Brokers) < o.replicas() {
			return fmt.Errorf("only %d brokers are live", len(response.Brokers))
		}
		return err
	})
}

func create(o options) result {
	client := o.connect()
	o.awaitBrokers(client)
	o.persist(func() error { return o.createTopic(client) })
	for _, broker := range client.SeedBrokers() {
		o.persist(func() error { return o.settled(broker) })
	}
	return result{}
}

// awaitReplicas returns once every broker says that every replica of every topic is in sync.
func awaitReplicas(o options) result {
	client := o.connect()
	o.awaitBrokers(client)
	for _, broker := range client.SeedBrokers() {
		o.persist(func() error {
			response, err := kmsg.NewPtrMetadataRequest().RequestWith(context.Background(), broker)
			if err != nil {
				return err
			}
			for _, topic := range response.Topics {
				if slices.ContainsFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool {
					return len(p.ISR) < len(p.Replicas)
				}) {
					return fmt.Errorf("%s lacks in-sync replicas", *topic.Topic)
				}
			}
			return nil
		})
	}
	return result{}
}

func remove(o options) result {
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TopicNames = []string{o.topic}
	request.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &o.topic}}
	response := must(request.RequestWith(context.Background(), o.connect()))
	check(kerr.ErrorForCode(response.Topics[0].ErrorCode))
	return result{}
}

// controller names the leader of the metadata quorum. Metadata's controller id is just some live broker.
func controller(o options) result {
	client := o.connect()
	request := kmsg.NewPtrDescribeQuorumRequest()
	request.Topics = []kmsg.DescribeQuorumRequestTopic{
		{Topic: "__cluster_metadata", Partitions: make([]kmsg.DescribeQuorumRequestTopicPartition, 1)}}
	var leader int32
	o.persist(func() error {
		response, err := request.RequestWith(context.Background(), client)
		if err == nil {
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		if err != nil {
			return err
		}
		leader = response.Topics[0].Partitions[0].LeaderID
		return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
	})
	return result{"id": leader}
}
