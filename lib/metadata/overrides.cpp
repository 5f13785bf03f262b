#include "metadata/overrides.h"

namespace klog::metadata {

const std::string* find_override(const Image& image, std::optional<NodeId> broker, const Configs& own,
                                 const config::Setting& setting) {
  if (const auto found = own.find(setting.topic_name); found != own.end()) return &found->second;
  for (const Configs* layer : {&image.broker_configs(broker), &image.broker_configs(std::nullopt)}) {
    if (const auto found = layer->find(setting.name); found != layer->end()) return &found->second;
  }
  return nullptr;
}

Configs overrides_of(const Image& image, std::optional<NodeId> broker, Configs own) {
  for (const Configs* layer : {&image.broker_configs(broker), &image.broker_configs(std::nullopt)}) {
    for (const auto& [name, text] : *layer) {
      // A newer release may have set one that this one does not know.
      const auto setting = config::find_broker_setting(name);
      if (setting && !(*setting)->topic_name.empty()) own.emplace((*setting)->topic_name, text);
    }
  }
  return own;
}

}  // namespace klog::metadata
