#pragma once

#include <functional>
#include <map>
#include <set>

#include "sim/world/world.h"
#include "tiered/object_store.h"

namespace klog::sim {

// An object store in memory, which all nodes share. A call that it fails may have had no effect, all of it, or have
// it seconds later, when the caller has moved on or died. An upload that fails midway stays unfinished.
class FaultyStore final : public tiered::ObjectStore {
 public:
  explicit FaultyStore(World& world) : world_{world} {}

  int failing_percent = 0;
  std::map<std::string, std::string> objects;
  std::set<Entry> unfinished;
  std::int64_t reads = 0, calls = 0;
  // Hears of each object that is about to be deleted or written over.
  std::function<void(const std::string&)> on_loss = [](const std::string&) {};

  bool is_empty() const { return objects.empty() && unfinished.empty() && late_ == 0; }

  Result<std::unique_ptr<Upload>> upload(const std::string& key) override;
  Result<Bytes> read(const std::string& key, std::optional<Range> range) override;
  Result<Page> list(const std::string& prefix, const std::string& cursor) override;
  Status remove(const Entry& entry) override;
  void cancel() override {}

 private:
  class Parts;

  Status attempt(Callback<> effect = [] {});

  World& world_;
  int late_ = 0;  // Effects that are on their way.
};

}  // namespace klog::sim
