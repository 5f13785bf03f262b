#include "config/topic_config.h"

#include "config/settings.h"

namespace klog::config {

TopicConfig::TopicConfig() {
  for (const Setting& setting : settings()) {
    if (setting.applies_to<TopicConfig>()) setting.apply(*this, *setting.parse(setting.name, setting.default_value));
  }
}

Result<TopicConfig> TopicConfig::with(const Properties& overrides) const {
  TopicConfig config = *this;
  for (const auto& [name, text] : overrides) {
    const Setting* setting = KLOG_TRY(find_topic_setting(name));
    const Value value = KLOG_TRY(setting->parse(name, text));
    setting->apply(config, value);
  }
  return config;
}

}  // namespace klog::config
