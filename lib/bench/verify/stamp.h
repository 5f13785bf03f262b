// Values that say which record of which run they are, and whose every other byte follows from that.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace klog::bench {

// Written "2:1500" in findings.
struct RecordId {
  std::size_t producer = 0;
  std::uint64_t serial = 0;  // From 0, in the order of sending.

  bool operator==(const RecordId&) const = default;
};

struct Foreign {};  // Not of this run.
struct Garbled {};  // Of this run, but no value that it makes.
using Content = std::variant<RecordId, Foreign, Garbled>;

// "verify-RUN 2:1500 ", and then letters up to the size.
class Stamper {
 public:
  Stamper(std::uint64_t run_id, std::size_t size);

  // The view lasts until the next call of either.
  std::string_view value_of(RecordId id);
  Content identify(std::optional<std::string_view> value);

 private:
  std::uint64_t run_id_;
  std::size_t size_;
  std::string prefix_, value_;
};

}  // namespace klog::bench
