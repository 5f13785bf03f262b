#include "client/settings.h"

#include <algorithm>
#include <limits>

#include "base/strings.h"
#include "client/assignors.h"

namespace klog::client {
namespace {

// A setter that fails gives, as the cause, what it would have taken.
using Setter = Status (*)(Settings&, std::string_view value);

struct Key {
  std::string_view names;  // The Java client's, then librdkafka's where that differs.
  Setter set;
};

std::unexpected<Error> takes(std::string allowed) { return fail(ErrorCode::invalid_config, std::move(allowed)); }

Result<std::int64_t> number(std::string_view text, std::int64_t min, std::int64_t max) {
  const auto value = parse_integer<std::int64_t>(text);
  if (!value || *value < min || *value > max) return takes(fmt::format("a whole number from {} to {}", min, max));
  return *value;
}

template <auto member, std::int64_t min = 1>
Status millis(Settings& settings, std::string_view text) {
  const std::int64_t count = KLOG_TRY(number(text, min, std::numeric_limits<std::int64_t>::max()));
  settings.*member = from_millis(count);
  return {};
}

template <auto member, std::int64_t min = 1, std::size_t unit = 1>
Status amount(Settings& settings, std::string_view text) {
  const std::int64_t count = KLOG_TRY(number(text, min, std::int64_t{1} << 40));
  settings.*member = static_cast<std::size_t>(count) * unit;
  return {};
}

template <class T>
Status choose(auto& into, std::string_view text, std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::string words;
  for (const auto& [word, value] : choices) {
    if (word == to_lower(text)) {
      into = value;
      return {};
    }
    words += fmt::format("{}{}", words.empty() ? "" : ", ", word);
  }
  return takes("one of " + words);
}

template <auto member>
Status on_or_off(Settings& settings, std::string_view text) {
  return choose<bool>(settings.*member, text, {{"true", true}, {"false", false}, {"1", true}, {"0", false}});
}

Status set_bootstrap(Settings& settings, std::string_view text) {
  const Status set = settings.set_bootstrap(text);
  return set ? set : takes(fmt::format("HOST:PORT,... ({})", set.error().cause));
}

template <auto member>
Status wire_name(Settings& settings, std::string_view text) {
  if (text.size() > std::numeric_limits<std::int16_t>::max()) return takes("at most 32767 bytes");
  settings.*member = text;
  return {};
}

Status set_acks(Settings& settings, std::string_view text) {
  using enum Acks;
  return choose<Acks>(settings.acks, text, {{"all", all}, {"-1", all}, {"1", leader}, {"0", none}});
}

Status set_codec(Settings& settings, std::string_view text) {
  const auto codec = record::parse_codec(to_lower(text));
  if (!codec) return takes("one of none, gzip, snappy, lz4, zstd");
  settings.codec = *codec;
  return {};
}

Status set_partitioning(Settings& settings, std::string_view text) {
  using enum Partitioning;
  return choose<Partitioning>(settings.partitioning, text,
                              {{"murmur2", murmur2},
                               {"murmur2_random", murmur2},
                               {"crc32", crc32},
                               {"consistent", crc32},
                               {"consistent_random", crc32},
                               {"round-robin", round_robin},
                               {"random", round_robin},
                               {"org.apache.kafka.clients.producer.internals.defaultpartitioner", murmur2},
                               {"org.apache.kafka.clients.producer.roundrobinpartitioner", round_robin}});
}

Status set_transaction_version(Settings& settings, std::string_view text) {
  using enum TransactionVersion;
  return choose<TransactionVersion>(settings.transaction_version, text, {{"1", v1}, {"2", v2}});
}

Status set_isolation(Settings& settings, std::string_view text) {
  return choose<bool>(settings.read_committed, text, {{"read_committed", true}, {"read_uncommitted", false}});
}

Status set_offset_reset(Settings& settings, std::string_view text) {
  return choose<OffsetReset>(settings.offset_reset, text,
                             {{"earliest", OffsetReset::earliest},
                              {"smallest", OffsetReset::earliest},
                              {"beginning", OffsetReset::earliest},
                              {"latest", OffsetReset::latest},
                              {"largest", OffsetReset::latest},
                              {"end", OffsetReset::latest},
                              {"none", OffsetReset::fail},
                              {"error", OffsetReset::fail}});
}

Status set_assignors(Settings& settings, std::string_view text) {
  auto assignors = parse_assignors(text);
  if (!assignors) return takes("a list of range, round-robin, sticky and cooperative-sticky");
  settings.assignors = *std::move(assignors);
  return {};
}

Status require_classic(Settings&, std::string_view text) {
  if (to_lower(text) == "classic") return {};
  return takes("only classic, the protocol of klog's own group consumer");
}

// librdkafka says "no limit" with 0.
Status set_message_timeout(Settings& settings, std::string_view text) {
  KLOG_TRY(millis<&Settings::delivery_timeout, 0>(settings, text));
  if (settings.delivery_timeout == Duration{}) settings.delivery_timeout = forever;
  return {};
}

constexpr Key client_keys[] = {
    {"bootstrap.servers, metadata.broker.list", set_bootstrap},
    {"client.id", wire_name<&Settings::client_id>},
    {"default.api.timeout.ms, max.block.ms", millis<&Settings::timeout>},
    {"request.timeout.ms, socket.timeout.ms", millis<&Settings::request_timeout>},
    {"socket.connection.setup.timeout.ms", millis<&Settings::connect_timeout>},
    {"retry.backoff.ms, reconnect.backoff.ms", millis<&Settings::retry_backoff, 0>},
    {"retry.backoff.max.ms, reconnect.backoff.max.ms", millis<&Settings::retry_backoff_max, 0>},
    {"metadata.max.age.ms, topic.metadata.refresh.interval.ms", millis<&Settings::metadata_max_age>},

    {"acks, request.required.acks", set_acks},
    {"enable.idempotence", on_or_off<&Settings::idempotence>},
    {"compression.type, compression.codec", set_codec},
    {"linger.ms, queue.buffering.max.ms", millis<&Settings::linger, 0>},
    {"batch.size", amount<&Settings::batch_size, 0>},
    {"max.request.size, message.max.bytes", amount<&Settings::max_record_size>},
    {"buffer.memory", amount<&Settings::buffer_memory>},
    {"queue.buffering.max.kbytes", amount<&Settings::buffer_memory, 1, 1024>},
    {"max.in.flight.requests.per.connection, max.in.flight", amount<&Settings::max_in_flight>},
    {"delivery.timeout.ms, message.timeout.ms", set_message_timeout},
    {"allow.auto.create.topics", on_or_off<&Settings::auto_create_topics>},
    {"partitioner.class, partitioner", set_partitioning},
    {"transactional.id", wire_name<&Settings::transactional_id>},
    {"transaction.timeout.ms", millis<&Settings::transaction_timeout>},
    {"transaction.version", set_transaction_version},

    {"isolation.level", set_isolation},
    {"check.crcs", on_or_off<&Settings::check_crcs>},
    {"auto.offset.reset", set_offset_reset},
    {"fetch.max.wait.ms, fetch.wait.max.ms", millis<&Settings::fetch_max_wait, 0>},
    {"fetch.min.bytes", amount<&Settings::fetch_min_bytes, 0>},
    {"fetch.max.bytes", amount<&Settings::fetch_max_bytes>},
    {"max.partition.fetch.bytes, fetch.message.max.bytes", amount<&Settings::partition_fetch_bytes>},
    {"queued.max.messages.kbytes", amount<&Settings::prefetch_bytes, 1, 1024>},

    {"group.id", wire_name<&Settings::group_id>},
    {"group.instance.id", wire_name<&Settings::group_instance_id>},
    {"group.protocol", require_classic},
    {"partition.assignment.strategy", set_assignors},
    {"session.timeout.ms", millis<&Settings::session_timeout>},
    {"heartbeat.interval.ms", millis<&Settings::heartbeat_interval>},
    {"max.poll.interval.ms", millis<&Settings::max_poll_interval>},
    {"max.poll.records", amount<&Settings::max_poll_records>},
    {"enable.auto.commit", on_or_off<&Settings::auto_commit>},
    {"enable.auto.offset.store", on_or_off<&Settings::auto_store>},
    {"auto.commit.interval.ms", millis<&Settings::auto_commit_interval>},
};

const Key* find_key(std::string_view name) {
  for (const Key& key : client_keys) {
    if (std::ranges::count(split_list(key.names), name) > 0) return &key;
  }
  return nullptr;
}

std::string warning_for(std::string_view name) {
  std::vector<std::string_view> known;
  for (const Key& key : client_keys) std::ranges::copy(split_list(key.names), std::back_inserter(known));
  const auto near = nearest(name, known);
  return fmt::format("client setting {} is ignored, as klog has no such setting{}", quote(name),
                     near ? fmt::format("; did you mean '{}'?", *near) : "");
}

}  // namespace

Result<std::vector<std::string>> Settings::apply(std::span<const std::pair<std::string, std::string>> pairs) {
  std::vector<std::string> warnings;
  for (const auto& [name, value] : pairs) {
    if (const Key* key = find_key(name)) {
      const Status set = key->set(*this, trim(value));
      if (set) continue;
      return fail(ErrorCode::invalid_config, fmt::format("client setting {} cannot be {}", name, quote(value)),
                  "it takes " + set.error().cause);
    }
    if (bears_on_security(name)) {
      const Result<bool> taken = security.set(name, name.ends_with("password") ? value : trim(value));
      if (taken.value_or(false)) continue;
      if (taken) {
        return fail(ErrorCode::invalid_config,
                    fmt::format("client setting {} bears on security, and klog cannot honour it", quote(name)),
                    "remove it; klog has TLS with PEM files, and SASL with PLAIN and SCRAM");
      }
      return fail(ErrorCode::invalid_config,
                  fmt::format("client setting {} cannot be {}", name, may_be_secret(name) ? "that" : quote(value)),
                  "it takes " + taken.error().cause);
    }
    if (name == "client.dns.lookup" && value == "use_all_dns_ips") continue;  // That is what klog does.
    warnings.push_back(warning_for(name));
  }
  return warnings;
}

Status Settings::check() const {
  if (bootstrap.empty()) return fail(ErrorCode::invalid_config, "no broker is named", "set bootstrap.servers");
  if (idempotent() && acks != Acks::all) {
    return fail(ErrorCode::invalid_config, "enable.idempotence=true needs acks=all", "drop one of the two settings");
  }
  if (idempotent() && max_in_flight > 5) {
    return fail(ErrorCode::invalid_config,
                fmt::format("enable.idempotence=true allows 5 requests in flight, not {}", max_in_flight),
                "lower max.in.flight.requests.per.connection");
  }
  if (transactional_id == "") return fail(ErrorCode::invalid_config, "the transactional id is empty", "give it a name");
  if (transactional_id && !idempotent()) {
    return fail(ErrorCode::invalid_config, "a transaction needs acks=all, idempotence and at most 5 requests in flight",
                "leave acks, enable.idempotence and max.in.flight.requests.per.connection at their defaults");
  }
  if (linger >= delivery_timeout) {
    return fail(ErrorCode::invalid_config, "records would time out while they linger",
                "make linger.ms less than delivery.timeout.ms");
  }
  if (heartbeat_pause() >= session_timeout) {
    return fail(ErrorCode::invalid_config, "a member's session would end between two heartbeats",
                "make heartbeat.interval.ms less than session.timeout.ms");
  }
  if (group_instance_id == "") return fail(ErrorCode::invalid_config, "group.instance.id is empty", "give it a name");
  return {};
}

bool names_brokers(std::string_view key) { return find_key(key) == find_key("bootstrap.servers"); }

bool bears_on_security(std::string_view key) {
  const std::string name = to_lower(key);
  return name.starts_with("ssl") || name.starts_with("sasl") || name.starts_with("security") ||
         name.starts_with("enable.ssl") || name.starts_with("enable.sasl");
}

bool may_be_secret(std::string_view key) {
  const bool is_open =
      key == "security.protocol" || key.starts_with("sasl.mechanism") ||
      key == "ssl.endpoint.identification.algorithm" ||
      (key.starts_with("ssl.") && (key.ends_with(".location") || key.ends_with(".type") || key.contains("protocol")));
  return !is_open && find_key(key) == nullptr;
}

Status Settings::set_bootstrap(std::string_view list) {
  Security named;
  std::vector<Address> addresses;
  for (std::string_view item : split_list(list)) {
    if (const std::size_t scheme = item.find("://"); scheme != std::string_view::npos) {
      if (!named.set("security.protocol", item.substr(0, scheme))) {
        return fail(ErrorCode::invalid_config, fmt::format("{} asks for another protocol than Kafka's", quote(item)),
                    "name a listener, as HOST:PORT");
      }
      item.remove_prefix(scheme + 3);
    }
    Address address = KLOG_TRY(Address::parse(item, 9092));
    if (address.host.empty()) address.host = "localhost";
    addresses.push_back(std::move(address));
  }
  if (addresses.empty()) return fail(ErrorCode::invalid_config, "the list of brokers is empty", "give HOST:PORT");
  bootstrap = std::move(addresses);
  security.scheme = named.protocol;
  return {};
}

}  // namespace klog::client
