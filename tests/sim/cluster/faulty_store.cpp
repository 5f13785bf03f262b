#include "sim/cluster/faulty_store.h"

namespace klog::sim {

class FaultyStore::Parts final : public Upload {
 public:
  Parts(FaultyStore& store, Entry entry) : store_{store}, entry_{std::move(entry)} {}

  Status write(std::string_view bytes) override {
    content_ += bytes;
    return store_.world_.random().one_in(4) ? store_.attempt() : Status{};
  }
  Status finish() override {
    return store_.attempt([&store = store_, entry = entry_, content = content_] {
      store.unfinished.erase(entry);
      if (store.objects.contains(entry.key)) store.on_loss(entry.key);
      store.objects[entry.key] = content;
    });
  }

 private:
  FaultyStore& store_;
  Entry entry_;
  std::string content_;
};

Status FaultyStore::attempt(Callback<> effect) {
  ++calls;
  Random& random = world_.random();
  if (random.between(1, 100) > failing_percent) {
    effect();
    return {};
  }
  if (const auto kind = random.below(4); kind == 0) {
    effect();
  } else if (kind == 1) {
    ++late_;
    world_.after(world_.between(0s, 10s), [this, effect = std::move(effect)]() mutable {
      --late_;
      effect();
    });
  }
  return fail(ErrorCode::store_unavailable, "the store is down");
}

Result<std::unique_ptr<tiered::ObjectStore::Upload>> FaultyStore::upload(const std::string& key) {
  const Entry entry{key, std::to_string(calls)};
  KLOG_TRY(attempt([this, entry] { unfinished.insert(entry); }));
  return std::make_unique<Parts>(*this, entry);
}

Result<Bytes> FaultyStore::read(const std::string& key, std::optional<Range> range) {
  ++reads;
  KLOG_TRY(attempt());
  const auto found = objects.find(key);
  if (found == objects.end()) return fail(ErrorCode::not_found, key + " is missing");
  if (!range) return Bytes{found->second};
  if (range->position + range->length > found->second.size())
    return fail(ErrorCode::corrupt_message, key + " is short");
  return Bytes{found->second.substr(range->position, range->length)};
}

Result<tiered::ObjectStore::Page> FaultyStore::list(const std::string& prefix, const std::string& cursor) {
  KLOG_TRY(attempt());
  Page page;
  const auto room = static_cast<std::size_t>(world_.random().between(1, 100));
  for (auto next = objects.upper_bound(std::max(prefix, cursor));
       next != objects.end() && next->first.starts_with(prefix); ++next) {
    page.entries.push_back({next->first});
    if (page.entries.size() < room) continue;
    page.next = next->first;
    return page;
  }
  for (const Entry& entry : unfinished) {
    if (entry.key.starts_with(prefix)) page.entries.push_back(entry);
  }
  return page;
}

Status FaultyStore::remove(const Entry& entry) {
  return attempt([this, entry] {
    unfinished.erase(entry);
    if (!entry.upload.empty()) return;
    on_loss(entry.key);
    objects.erase(entry.key);
  });
}

}  // namespace klog::sim
