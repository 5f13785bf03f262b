// What a benchmark is to do, and what it found.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "bench/histogram.h"

namespace klog::bench {

enum class Mode : std::uint8_t {
  produce,  // Times each record until it is acknowledged.
  consume,  // Times the reading of a whole topic.
  latency,  // Times each record until a consumer has it.
};

struct Plan {
  Mode mode = Mode::produce;
  std::optional<std::string> topic;  // Else a temporary one.
  std::int32_t partitions = 6;       // These three are for a topic that has to be created.
  std::optional<std::int16_t> replicas;
  std::vector<std::pair<std::string, std::string>> configs;

  // It ends at whichever comes first.
  std::optional<std::uint64_t> records;
  std::optional<Duration> duration;

  std::size_t record_size = 100;
  std::optional<std::uint64_t> rate;  // Records a second, of all producers together. Else as fast as they can.
  std::size_t producers = 1;
  std::uint64_t keys = 0;  // How many different ones.
};

struct Tally {
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;  // Of values.
  std::uint64_t errors = 0;
  std::optional<Error> first_error;
  Histogram latency;
};

struct Report {
  std::string topic;
  std::size_t partitions = 0, replicas = 0;
  Duration duration{};
  Tally tally;
};

}  // namespace klog::bench
