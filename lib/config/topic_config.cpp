#include "config/topic_config.h"

#include "config/settings.h"

namespace klog::config {

TopicConfig::TopicConfig() { apply_defaults(*this); }

Result<TopicConfig> TopicConfig::with(const Properties& overrides) const {
  TopicConfig config = *this;
  for (const auto& [name, text] : overrides) {
    const Setting* setting = KLOG_TRY(find_topic_setting(name));
    const Value value = KLOG_TRY(setting->parse(name, text));
    setting->apply(config, value);
  }
  return config;
}

Limits TopicConfig::local_retention() const {
  Limits limits = retention();
  if (local_retention_millis != as_retention) {
    limits.time = local_retention_millis < 0 ? forever : from_millis(local_retention_millis);
  }
  if (local_retention_bytes != as_retention) {
    limits.bytes = local_retention_bytes < 0 ? std::nullopt : std::optional{local_retention_bytes};
  }
  return limits;
}

}  // namespace klog::config
