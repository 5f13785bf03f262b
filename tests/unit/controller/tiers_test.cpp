#include "tiered/layout.h"
#include "tiered/sweeper.h"
#include "unit/controller/rules.h"

namespace klog::controller {
namespace {

struct TierRules : Rules {
  TierRules() : Rules{3} {
    config.tiering.url = "s3://bucket";
    create_orders({1, 2, 3}, {{"remote.storage.enable", "true"}});
  }

  const metadata::Tier& tier() const { return image.tier(key()); }
  AlterTier claim() const { return {key(), orders().leader_epoch, tier().revision, tier().start}; }
  AlterTier upload(std::int64_t base, std::int64_t end) const {
    AlterTier request = claim();
    request.added = {.revision = tier().revision, .base = Offset{base}, .end = Offset{end}, .size = 100};
    return request;
  }
  ErrorCode change(const AlterTier& request) { return code_in(ask(request)); }
  static tiered::ObjectStore::Entry object_of(const AlterTier& upload) {
    return {tiered::SegmentName::of(Uuid{1, 2}, upload.key, *upload.added).batches()};
  }
};

}  // namespace

TEST_CASE_METHOD(TierRules, "a tier takes each upload once, in order, and only from the present leader") {
  CHECK(change(upload(0, 10)) == ErrorCode::invalid_request);  // It has no revision yet.
  REQUIRE(change(claim()) == ErrorCode::none);
  const AlterTier first = upload(0, 10);
  CHECK(change(first) == ErrorCode::none);
  CHECK(change(first) == ErrorCode::invalid_update_version);
  for (const auto& [base, end] : {std::pair{5, 20}, {11, 20}, {10, 10}}) {
    CHECK(change(upload(base, end)) == ErrorCode::invalid_request);
  }

  const AlterTier late = upload(10, 20);
  fence({1});
  CHECK(change(late) == ErrorCode::fenced_leader_epoch);
  CHECK(change(upload(10, 25)) == ErrorCode::invalid_request);  // That revision was the last leader's.
  REQUIRE(change(claim()) == ErrorCode::none);
  CHECK(change(upload(10, 25)) == ErrorCode::none);
  CHECK(tier().size == 200);

  AlterTier trim = claim();
  trim.start = Offset{26};
  CHECK(change(trim) == ErrorCode::invalid_request);
  trim.start = Offset{12};
  CHECK(change(trim) == ErrorCode::none);
  CHECK(tier().size == 100);
  CHECK(image.remote_segment_count() == 1);
}

TEST_CASE_METHOD(TierRules, "no image, however old, takes for litter an object that is or may yet be recorded") {
  std::vector<metadata::Image> history{metadata::Image{}, image};
  const auto step = [&](const AlterTier& request) {
    REQUIRE(change(request) == ErrorCode::none);
    history.push_back(image);
  };
  step(claim());
  const auto failed = object_of(upload(0, 10));
  step(claim());
  const auto recorded = object_of(upload(0, 10));
  step(upload(0, 10));
  const auto running = object_of(upload(10, 20));

  for (const metadata::Image& old : history) {
    CHECK_FALSE(tiered::is_litter(old, recorded));
    CHECK_FALSE(tiered::is_litter(old, running));
    CHECK_FALSE(tiered::is_litter(old, {running.key, "unfinished"}));
  }
  CHECK(tiered::is_litter(image, failed));
  CHECK(tiered::is_litter(image, {recorded.key, "unfinished"}));
  fence({1});
  CHECK(tiered::is_litter(image, running));
  CHECK_FALSE(tiered::is_litter(image, recorded));

  const bool is_deleted = GENERATE(false, true);
  if (is_deleted) ask(DeleteTopics{.topics = {{.name = "orders"}}});
  metadata::Image restored;
  metadata::Changes changes;
  must(restored.replay(must(metadata::decode(metadata::encode(image.snapshot()))), changes));
  CHECK(restored == image);
  CHECK(tiered::is_litter(restored, recorded) == is_deleted);
}

TEST_CASE_METHOD(TierRules, "a tiered topic cannot become compacted, by its own setting or the cluster's") {
  using enum AlterSettings::Scope;
  for (const auto& [scope, name] : {std::pair{topic, "cleanup.policy"}, {cluster, "log.cleanup.policy"}}) {
    const AlterSettings request{{{.scope = scope, .topic = "orders", .edits = {{.name = name, .value = "compact"}}}}};
    CHECK(code_in(ask(request).resources.at(0)) == ErrorCode::invalid_config);
  }
}

TEST_CASE("one request cannot tier a topic and compact the cluster") {
  using enum AlterSettings::Scope;
  Rules rules{3};
  rules.config.tiering.url = "s3://bucket";
  rules.create_orders({1, 2, 3});
  const auto outcomes =
      rules
          .ask(AlterSettings{
              {{.scope = cluster, .edits = {{.name = "log.cleanup.policy", .value = "compact"}}},
               {.scope = topic, .topic = "orders", .edits = {{.name = "remote.storage.enable", .value = "true"}}}}})
          .resources;
  CHECK(code_in(outcomes.at(0)) == ErrorCode::invalid_config);
  CHECK(code_in(outcomes.at(1)) == ErrorCode::none);
}

}  // namespace klog::controller
