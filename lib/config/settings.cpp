#include "config/settings.h"

#include "config/tables.h"

namespace klog::config {

std::span<const Setting> settings() {
  static const std::vector<Setting> all = [] {
    std::vector<Setting> rows;
    for (const auto part : {node_settings(), log_settings(), replication_settings(), controller_settings(),
                            security_settings(), operations_settings(), cleaning_settings(), tiering_settings(),
                            group_settings(), transaction_settings(), idle_settings()}) {
      rows.insert(rows.end(), part.begin(), part.end());
    }
    return rows;
  }();
  return all;
}

}  // namespace klog::config
