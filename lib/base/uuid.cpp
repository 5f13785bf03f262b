#include "base/uuid.h"

#include <algorithm>
#include <array>

#include "base/base64.h"
#include "base/endian.h"
#include "base/random.h"

namespace klog {

Uuid Uuid::random(Random& random) {
  while (true) {
    const Uuid id{.high = random.next(), .low = random.next()};
    if (id.high != 0 && !id.to_string().starts_with('-')) return id;
  }
}

std::optional<Uuid> Uuid::parse(std::string_view text) {
  const auto bytes = decode_base64(text);
  if (!bytes || bytes->size() != 16) return std::nullopt;
  return Uuid{.high = load_big<std::uint64_t>(bytes->data()), .low = load_big<std::uint64_t>(bytes->data() + 8)};
}

std::string Uuid::to_string() const {
  std::array<char, 16> bytes{};
  store_big(bytes.data(), high);
  store_big(bytes.data() + 8, low);
  std::string text = encode_base64({bytes.data(), bytes.size()}).substr(0, 22);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

}  // namespace klog
