// What `load produce` does for one producer without keys, on librdkafka.
//
//   rdkafka_load BROKERS TOPIC PARTITIONS RECORDS RECORD_SIZE BATCH_SIZE BURST BURSTS
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <librdkafka/rdkafka.h>

#include "base/crc32c.h"

namespace {

constexpr std::size_t distinct_values = 1 << 16;
constexpr std::uint64_t multiplier = 1'000'003;
constexpr int patience_ms = 120'000;

[[noreturn]] void give_up(const char* why) {
  fmt::print(stderr, "rdkafka_load: {}\n", why);
  std::_Exit(1);
}

void check(rd_kafka_resp_err_t error) {
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) give_up(rd_kafka_err2str(error));
}

rd_kafka_t* connect(const char* brokers, const char* batch_size, std::size_t buffered) {
  std::array<char, 256> why{};
  rd_kafka_conf_t* settings = rd_kafka_conf_new();
  const auto set = [&](const char* name, const std::string& value) {
    if (rd_kafka_conf_set(settings, name, value.c_str(), why.data(), why.size()) != RD_KAFKA_CONF_OK)
      give_up(why.data());
  };
  set("bootstrap.servers", brokers);
  set("enable.idempotence", "true");
  set("linger.ms", "5");
  set("batch.size", batch_size);
  set("queue.buffering.max.messages", std::to_string(buffered));
  rd_kafka_conf_set_dr_msg_cb(settings, [](rd_kafka_t*, const rd_kafka_message_t* sent, void*) { check(sent->err); });
  rd_kafka_t* client = rd_kafka_new(RD_KAFKA_PRODUCER, settings, why.data(), why.size());
  if (client == nullptr) give_up(why.data());
  return client;
}

}  // namespace

int main(int count, char** words) {
  if (count != 9) give_up("expected BROKERS TOPIC PARTITIONS RECORDS RECORD_SIZE BATCH_SIZE BURST BURSTS");
  const auto number = [&](int place) -> std::size_t { return std::strtoul(words[place], nullptr, 10); };
  const std::size_t partitions = number(3), records = number(4), record_size = number(5), burst = number(7);

  std::string block(distinct_values + record_size, '\0');
  std::ranges::generate(block, [random = std::mt19937{std::random_device{}()}]() mutable { return random() & 0x7f; });
  const auto value = [&](std::size_t index) { return &block[index % distinct_values]; };
  const auto partition = [&](std::size_t index) { return index / burst % partitions; };

  rd_kafka_t* client = connect(words[1], words[6], burst * number(8));
  rd_kafka_topic_t* topic = rd_kafka_topic_new(client, words[2], nullptr);
  const auto send = [&](std::size_t index) {
    const auto to = static_cast<std::int32_t>(partition(index));
    while (rd_kafka_produce(topic, to, 0, value(index), record_size, nullptr, 0, nullptr) != 0) {
      if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL) check(rd_kafka_last_error());
      rd_kafka_poll(client, patience_ms);
    }
  };
  // It waits half a second before it asks for a producer id, so the first record goes before the clock starts.
  send(0);
  check(rd_kafka_flush(client, patience_ms));
  fmt::print("{{\"ready\":true}}\n");
  std::fflush(stdout);
  while (std::getchar() != EOF) {
  }

  const auto start = std::chrono::steady_clock::now();
  const std::clock_t cpu_before = std::clock();
  for (std::size_t index = 1; index < records; ++index) send(index);
  check(rd_kafka_flush(client, patience_ms));
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
  const double cpu = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;

  std::vector<std::uint64_t> slots(partitions);
  for (std::size_t index = 0; index < records; ++index) {
    std::uint64_t& slot = slots[partition(index)];
    slot = slot * multiplier + klog::crc32c({value(index), record_size});
  }
  std::uint64_t checksum = 0;
  for (const std::uint64_t slot : slots) checksum = checksum * multiplier + slot;
  fmt::print("{{\"records\":{},\"checksum\":\"{:x}\",\"seconds\":{},\"cpu_seconds\":{}}}\n", records, checksum,
             spent.count(), cpu);
  rd_kafka_topic_destroy(topic);
  rd_kafka_destroy(client);
}
