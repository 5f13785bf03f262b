#include "metadata/throttle.h"

#include <algorithm>

#include "base/strings.h"
#include "metadata/overrides.h"

namespace klog::metadata {

std::optional<std::int64_t> Throttle::limit(const Image& image, const config::BrokerConfig& own, PartitionKey key,
                                            NodeId broker) const {
  const Topic* topic = image.topic(key.topic);
  if (topic == nullptr) return std::nullopt;
  const auto list = topic->configs.find(replicas);
  if (list == topic->configs.end()) return std::nullopt;
  const std::vector<std::string_view> items = split_list(list->second);
  if (std::ranges::count(items, "*") + std::ranges::count(items, fmt::format("{}:{}", key.partition, broker)) == 0)
    return std::nullopt;
  const std::string* text = find_override(image, broker, {}, **config::find_broker_setting(rate));
  return parse_integer<std::int64_t>(trim(text != nullptr ? *text : own.text_of(rate)));
}

Status Throttle::check(std::string_view list) const {
  for (const std::string_view item : split_list(list)) {
    const std::size_t colon = item.find(':');
    if (item == "*" || (colon != std::string_view::npos && parse_integer<std::uint32_t>(item.substr(0, colon)) &&
                        parse_integer<std::uint32_t>(item.substr(colon + 1))))
      continue;
    return fail(ErrorCode::invalid_config, fmt::format("{} cannot hold {}", replicas, quote(item)),
                "write each item as PARTITION:BROKER, or give *");
  }
  return {};
}

}  // namespace klog::metadata
