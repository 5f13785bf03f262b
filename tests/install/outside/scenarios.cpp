// scenarios NAME BROKERS TOPIC: uses libklog as a C++17 program would, on a topic that does not exist yet.
#include <algorithm>
#include <csignal>
#include <iostream>
#include <set>
#include <thread>

#include <klog/klog.h>
#include <sys/resource.h>

#define EXPECT(...) expect((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define EXPECT_ERROR(code, ...) expect(error_of([&] { __VA_ARGS__; }) == (code), #__VA_ARGS__, __LINE__)

namespace {

using namespace std::chrono_literals;

void expect(bool holds, const char* what, int line) {
  if (!holds) throw std::logic_error{"line " + std::to_string(line) + ": " + what};
}

std::string error_of(const std::function<void()>& call) try {
  call();
  return "none";
} catch (const klog::Error& error) {
  std::cerr << error.code() << ": " << error.what() << "\n";
  return error.code();
}

template <class Consumer>
std::vector<klog::ReceivedRecord> read(Consumer& consumer, std::size_t count) {
  std::vector<klog::ReceivedRecord> all;
  while (all.size() < count) {
    const auto some = consumer.poll(60s);
    EXPECT(!some.empty());
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

void write(const std::string& brokers, const std::string& topic, std::int32_t partition, const std::string& value) {
  klog::Producer{brokers}.send(topic, {std::nullopt, value, {}, partition});  // The destructor waits.
}

void records(const std::string& brokers, const std::string& topic) {
  klog::Admin{brokers}.create_topic({topic, 1});
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += static_cast<char>(byte);
  const std::int64_t now = std::chrono::system_clock::now().time_since_epoch() / 1ms;
  const std::vector<klog::Record> sent{
      {"key", every_byte, {{"h", "1"}, {"h", std::nullopt}}, 0, now - 5}, {std::nullopt, ""}, {"", std::nullopt}};
  std::vector<std::int64_t> offsets;
  klog::Producer producer{brokers, {{"compression.type", "lz4"}}};
  for (const klog::Record& record : sent) {
    producer.send(topic, record, [&](const klog::Delivery& delivery) { offsets.push_back(delivery.offset.value()); });
  }
  producer.flush();
  EXPECT(offsets == std::vector<std::int64_t>{0, 1, 2});

  klog::Consumer consumer{brokers};
  consumer.assign_topic(topic);
  const auto got = read(consumer, sent.size());
  for (std::size_t i = 0; i < sent.size(); ++i) {
    EXPECT(got[i].key == sent[i].key && got[i].value == sent[i].value && got[i].headers == sent[i].headers);
    EXPECT(got[i].topic == topic && got[i].offset == offsets[i]);
  }
  EXPECT(got[0].timestamp == now - 5);
  EXPECT(consumer.poll(0ms).empty());

  consumer.assign({{{topic, 0}, 2}});
  EXPECT(read(consumer, 1)[0].offset == 2);
  consumer.assign_topic(topic, klog::latest);
  write(brokers, topic, 0, "new");
  EXPECT(read(consumer, 1)[0].value == "new");
}

void partitioner(const std::string& brokers, const std::string& topic) {
  klog::Admin{brokers}.create_topic({topic, 3});
  const auto by_value = [](auto /*topic*/, auto /*key*/, auto value, std::int32_t count) {
    return count - std::stoi(std::string{*value});
  };
  klog::Producer producer{brokers, {}, {}, by_value};
  std::map<std::string, std::int32_t> written;
  for (const char* value : {"1", "3", "0", "throws"}) {
    producer.send(topic, {"key", value}, [&written, value](const klog::Delivery& delivery) {
      if (!delivery.error) written[value] = delivery.partition.value();
    });
  }
  producer.flush();
  EXPECT(written == std::map<std::string, std::int32_t>{{"1", 2}, {"3", 0}});
}

void threads(const std::string& brokers, const std::string& topic) {
  klog::Admin{brokers}.create_topic({topic, 3});
  klog::Producer producer{brokers};
  std::vector<std::thread> senders;
  for (const char* key : {"a", "b", "c", "d"}) {
    senders.emplace_back([&, key] {
      for (int i = 0; i < 2000; ++i) producer.send(topic, {key, std::to_string(i)});
      producer.flush();
    });
  }
  for (std::thread& sender : senders) sender.join();

  klog::Consumer consumer{brokers};
  consumer.assign_topic(topic);
  std::map<std::string, int> next;
  for (const auto& record : read(consumer, 8000)) EXPECT(record.value == std::to_string(next[*record.key]++));
}

void failures(const std::string& brokers, const std::string& topic) {
  klog::Admin{brokers}.create_topic({topic, 1, std::nullopt, {{"max.message.bytes", "1000"}}});
  EXPECT_ERROR("INVALID_CONFIG", klog::Producer(brokers, {{"acks", "some"}}));
  EXPECT_ERROR("INVALID_CONFIG", klog::Admin(""));
  EXPECT_ERROR("INVALID_USAGE", klog::GroupConsumer(brokers, "", {topic}));

  std::string warning;
  klog::Producer producer{brokers, {{"linger.mss", "1"}}, [&](std::string_view words) { warning = words; }};
  EXPECT(warning.find("linger.ms'") != std::string::npos);
  EXPECT_ERROR("INVALID_USAGE", producer.send(topic, {"k", "v", {}, -1}));

  const klog::Record large{"k", std::string(5000, 'x')};
  producer.send(topic, large);
  EXPECT_ERROR("MESSAGE_TOO_LARGE", producer.flush());
  klog::Delivery heard;
  producer.send(topic, large, [&](const klog::Delivery& delivery) { heard = delivery; });
  EXPECT_ERROR("none", producer.flush());
  EXPECT(heard.error && heard.error->code() == "MESSAGE_TOO_LARGE" && !heard.offset && !heard.maybe_written);
  producer.send(topic, {"k", "v"}, [&](const klog::Delivery&) { producer.flush(); });
  EXPECT_ERROR("INVALID_USAGE", producer.flush());

  {
    klog::Producer heir = std::move(producer);
    heir.send(topic, large);
  }
  EXPECT(warning.find("no flush() reported") != std::string::npos);

  klog::Consumer consumer{brokers};
  EXPECT_ERROR("INVALID_USAGE", consumer.poll(1s));
  EXPECT_ERROR("INVALID_USAGE", consumer.assign_topic(topic, -3));
  EXPECT_ERROR("UNKNOWN_TOPIC_OR_PARTITION", consumer.assign_topic(topic + "-missing"));
}

void unreachable(const std::string& brokers, const std::string& topic) {
  EXPECT_ERROR("CLUSTER_UNREACHABLE", klog::Admin{brokers}.list_topics());
  klog::Producer producer{brokers};
  producer.send(topic, {"k", "v"});
  EXPECT_ERROR("CLUSTER_UNREACHABLE", producer.flush());
  EXPECT_ERROR("CLUSTER_UNREACHABLE", klog::GroupConsumer(brokers, "g", {topic}).poll(60s));
}

void admin(const std::string& brokers, const std::string& topic) {
  klog::Admin client{brokers};
  client.create_topic({topic, 1, 1, {{"retention.ms", "7200000"}}});
  EXPECT_ERROR("TOPIC_ALREADY_EXISTS", client.create_topic({topic}));
  client.grow_topic(topic, 2);
  const klog::PartitionDescription second = client.describe_topic(topic).partitions.at(1);
  EXPECT(second.replicas == std::vector{second.leader.value()} && second.in_sync_replicas == second.replicas);
  const auto topics = client.list_topics();
  EXPECT(std::any_of(topics.begin(), topics.end(), [&](const auto& each) { return each.name == topic; }));

  EXPECT(client.topic_settings(topic).at("retention.ms") == "7200000");
  client.alter_topic(topic, {{"retention.ms", std::nullopt}, {"segment.ms", "3600000"}});
  while (client.topic_settings(topic).at("segment.ms") != "3600000") std::this_thread::yield();
  while (client.topic_settings(topic).at("retention.ms") == "7200000") std::this_thread::yield();

  write(brokers, topic, 1, "v");
  const klog::Offsets ends{{{topic, 0}, 0}, {{topic, 1}, 1}};
  EXPECT(client.end_offsets(topic) == ends);
  EXPECT(client.start_offsets(topic).at({topic, 1}) == 0);
  client.set_group_offsets(topic, ends);
  EXPECT(client.group_offsets(topic) == ends);
  const auto groups = client.list_groups();
  EXPECT(std::count(groups.begin(), groups.end(), topic) == 1);
  client.delete_group(topic);
  EXPECT(client.group_offsets(topic).empty());

  client.delete_topic(topic);
  EXPECT_ERROR("UNKNOWN_TOPIC_OR_PARTITION", client.describe_topic(topic));
}

void group(const std::string& brokers, const std::string& topic) {
  klog::Admin client{brokers};
  client.create_topic({topic, 1});
  for (const char* value : {"a", "b", "c", "d"}) write(brokers, topic, 0, value);
  const auto member = [&] { return klog::GroupConsumer{brokers, topic, {topic}, {{"max.poll.records", "1"}}}; };
  const auto committed = [&] { return client.group_offsets(topic).at({topic, 0}); };

  {
    klog::GroupConsumer cut_short = member();
    EXPECT(read(cut_short, 2)[1].value == "b");
  }
  EXPECT(committed() == 1);

  klog::GroupConsumer next = member();
  EXPECT(read(next, 1)[0].value == "b");
  next.commit();
  EXPECT(committed() == 2);
  next.commit({{{topic, 0}, 0}});
  EXPECT(committed() == 0);
  EXPECT(read(next, 1)[0].value == "c");
  next.close();
  EXPECT(committed() == 3);
  EXPECT_ERROR("INVALID_USAGE", next.poll(0ms));

  klog::GroupConsumer quitter = member();
  quitter.on_rebalance([&](const klog::Rebalance&) { quitter.close(); });
  EXPECT(quitter.poll(24h).empty());

  client.set_group_offsets(topic, {{{topic, 0}, 99}});
  klog::GroupConsumer lost{brokers, topic, {topic}, {{"auto.offset.reset", "none"}}};
  EXPECT_ERROR("OFFSET_OUT_OF_RANGE", lost.poll(24h));
  EXPECT_ERROR("OFFSET_OUT_OF_RANGE", lost.poll(0ms));
  client.delete_group(topic);  // This would refuse a group with a member.
}

void rebalance(const std::string& brokers, const std::string& topic) {
  klog::Admin client{brokers};
  client.create_topic({topic, 2});
  for (const std::int32_t partition : {0, 1}) write(brokers, topic, partition, "v");
  const klog::Settings by_hand{{"enable.auto.commit", "false"}, {"heartbeat.interval.ms", "100"}};
  const auto track = [](klog::GroupConsumer& member, std::set<klog::TopicPartition>& share) {
    member.on_rebalance([&](const klog::Rebalance& change) {
      if (change.kind == klog::Rebalance::Kind::assigned) {
        return share.insert(change.partitions.begin(), change.partitions.end());
      }
      member.commit();
      for (const klog::TopicPartition& partition : change.partitions) share.erase(partition);
    });
  };

  std::set<klog::TopicPartition> of_first, of_second;
  klog::GroupConsumer first{brokers, topic, {topic}, by_hand};
  track(first, of_first);
  read(first, 2);
  EXPECT(of_first.size() == 2 && client.group_offsets(topic).empty());

  klog::GroupConsumer second{brokers, topic, {topic}, by_hand};
  track(second, of_second);
  while (of_first.size() != 1 || of_second.size() != 1) EXPECT(first.poll(10ms).empty() && second.poll(10ms).empty());
  EXPECT(of_first != of_second);
  EXPECT(client.group_offsets(topic) == client.end_offsets(topic));
}

void transactions(const std::string& brokers, const std::string& topic) {
  klog::Admin{brokers}.create_topic({topic, 1});
  klog::TransactionalProducer producer{brokers, topic, {{"max.request.size", "100"}}};
  EXPECT_ERROR("INVALID_USAGE", producer.send(topic, {std::nullopt, "outside"}));
  EXPECT_ERROR("INVALID_USAGE", producer.commit());

  producer.begin();
  producer.send(topic, {std::nullopt, "spoilt"});
  producer.send(topic, {std::nullopt, std::string(200, 'x')}, [](const klog::Delivery&) {});
  EXPECT_ERROR("MESSAGE_TOO_LARGE", producer.commit());
  producer.abort();

  producer.begin();
  producer.send(topic, {std::nullopt, "first"});
  producer.commit();
  producer.abort();

  producer.begin();
  producer.send(topic, {std::nullopt, "fenced"});
  {
    klog::TransactionalProducer successor{brokers, topic};
    successor.begin();
    successor.send(topic, {std::nullopt, "dropped"});
  }
  EXPECT_ERROR("PRODUCER_FENCED", producer.commit());
  EXPECT_ERROR("PRODUCER_FENCED", producer.abort());

  klog::Producer{brokers, {{"transactional.id", topic}}}.send(topic, {std::nullopt, "last"});
  klog::Consumer consumer{brokers};
  consumer.assign_topic(topic);
  const auto got = read(consumer, 2);
  EXPECT(got.size() == 2 && got[0].value == "first" && got[1].value == "last");
}

void transform(const std::string& brokers, const std::string& topic) {
  const std::string output = topic + "-out";
  klog::Admin client{brokers};
  client.create_topic({topic, 1});
  client.create_topic({output, 1});
  write(brokers, topic, 0, "a");
  EXPECT_ERROR("INVALID_USAGE", klog::GroupConsumer(brokers, output, {topic}).progress());

  klog::GroupConsumer consumer{brokers, topic, {topic}, {{"enable.auto.commit", "false"}}};
  klog::TransactionalProducer producer{brokers, topic};
  const auto copy_one = [&](const std::string& suffix) {
    producer.begin();
    producer.send(output, {std::nullopt, read(consumer, 1).at(0).value.value() + suffix});
    return consumer.progress();
  };
  klog::GroupOffsets stale = copy_one("-stale");
  stale.generation = *stale.generation + 1;
  EXPECT_ERROR("ILLEGAL_GENERATION", producer.send_offsets(stale));
  EXPECT_ERROR("ILLEGAL_GENERATION", producer.commit());
  producer.abort();
  consumer.rewind();

  producer.send_offsets(copy_one("-aborted"));
  producer.abort();
  consumer.rewind();

  producer.send_offsets(copy_one("-committed"));
  producer.commit();
  write(brokers, topic, 0, "b");
  consumer.rewind();
  EXPECT(read(consumer, 1).at(0).value == "b");

  klog::Consumer reader{brokers};
  reader.assign_topic(output);
  EXPECT(read(reader, 1).at(0).value == "a-committed");
}

void guest(const std::string& brokers, const std::string& topic) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = 100;
  ::setrlimit(RLIMIT_NOFILE, &limit);
  std::signal(SIGPIPE, SIG_DFL);
  klog::Admin{brokers}.create_topic({topic});
  ::getrlimit(RLIMIT_NOFILE, &limit);
  EXPECT(limit.rlim_cur == 100);
  EXPECT(std::signal(SIGPIPE, SIG_DFL) == SIG_DFL);

  limit.rlim_cur = 3;
  ::setrlimit(RLIMIT_NOFILE, &limit);
  EXPECT_ERROR("NETWORK_EXCEPTION", klog::Producer{brokers});
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const std::string&, const std::string&)> scenarios{
      {"records", records},
      {"threads", threads},
      {"failures", failures},
      {"unreachable", unreachable},
      {"admin", admin},
      {"group", group},
      {"rebalance", rebalance},
      {"guest", guest},
      {"transactions", transactions},
      {"transform", transform},
      {"partitioner", partitioner}};
  EXPECT(argc == 4);
  scenarios.at(argv[1])(argv[2], argv[3]);
  std::cout << "passed\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
