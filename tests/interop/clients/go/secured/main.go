// The driver that test_secured.py describes, on franz-go.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"klog/interop/driver"
)

func optionsIn(file string) []kgo.Opt {
	settings := map[string]string{}
	for line := range strings.Lines(string(driver.Must(os.ReadFile(file)))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[name] = value
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(driver.Must(os.ReadFile(settings["ssl.ca.location"])))
	if key := settings["ssl.key.location"]; key != "" {
		config.Certificates = append(config.Certificates, driver.Must(tls.LoadX509KeyPair(key, key)))
	}
	options := []kgo.Opt{kgo.SeedBrokers(settings["bootstrap.servers"]), kgo.DialTLSConfig(config)}
	user, password := settings["sasl.username"], settings["sasl.password"]
	switch settings["sasl.mechanism"] {
	case "PLAIN":
		return append(options, kgo.SASL(plain.Auth{User: user, Pass: password}.AsMechanism()))
	case "SCRAM-SHA-256":
		return append(options, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha256Mechanism()))
	case "SCRAM-SHA-512":
		return append(options, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha512Mechanism()))
	}
	return options
}

func try(topic, otherTopic, file string) {
	client := driver.Must(kgo.NewClient(append(optionsIn(file), kgo.ConsumerGroup(topic), kgo.ConsumeTopics(topic))...))
	defer client.Close()
	write := func(topic string) error {
		return client.ProduceSync(context.Background(), &kgo.Record{Topic: topic, Value: []byte("hello")}).FirstErr()
	}
	driver.Check(write(topic))
	fetches := client.PollFetches(context.Background())
	driver.Check(fetches.Err())
	other := "allowed"
	if err := write(otherTopic); errors.Is(err, kerr.TopicAuthorizationFailed) {
		other = "refused"
	} else {
		driver.Check(err)
	}
	fmt.Println(string(fetches.Records()[0].Value), other)
}

func main() {
	for i := 2; i < len(os.Args); i += 2 {
		try(os.Args[i], os.Args[1], os.Args[i+1])
	}
}
