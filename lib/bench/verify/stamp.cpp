#include "bench/verify/stamp.h"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "base/strings.h"
#include "bench/letters.h"

namespace klog::bench {

Stamper::Stamper(std::uint64_t run_id, std::size_t size)
    : run_id_{run_id}, size_{size}, prefix_{fmt::format("verify-{:016x} ", run_id)} {}

std::string_view Stamper::value_of(RecordId id) {
  value_ = prefix_;
  fmt::format_to(std::back_inserter(value_), "{}:{} ", id.producer, id.serial);
  Random random{run_id_ ^ (id.serial << 16) ^ id.producer};
  append_random_letters(value_, size_ - std::min(size_, value_.size()), random);
  return value_;
}

Content Stamper::identify(std::optional<std::string_view> value) {
  if (!value || !value->starts_with(prefix_)) return Foreign{};
  std::string_view name = value->substr(prefix_.size());
  name = name.substr(0, name.find(' '));
  const std::size_t colon = name.find(':');
  if (colon == std::string_view::npos) return Garbled{};
  const auto producer = parse_integer<std::size_t>(name.substr(0, colon));
  const auto serial = parse_integer<std::uint64_t>(name.substr(colon + 1));
  if (!producer || !serial || value_of({*producer, *serial}) != *value) return Garbled{};
  return RecordId{*producer, *serial};
}

}  // namespace klog::bench
