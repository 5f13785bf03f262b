#include "tools/topic_apply.h"

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "runtime/posix_disk.h"
#include "tools/produce_run.h"
#include "tools/suggestions.h"
#include "tools/topic_report.h"

namespace klog::tools {
namespace {

// Brokers show a value in their own spelling: "0.5" for "0.50", and "compact,delete" for "compact, delete".
bool is_same_value(std::string_view shown, std::string_view wanted) {
  const std::optional<double> fraction = shown.contains('.') ? parse_number<double>(shown) : std::nullopt;
  if (fraction) return fraction == parse_number<double>(trim(wanted));
  return std::ranges::equal(split_list(shown), split_list(wanted), {}, to_lower, to_lower);
}

std::vector<client::SettingChange> changes_of(const TopicStep& step) {
  std::vector<client::SettingChange> changes;
  for (const SettingDifference& difference : step.settings) changes.push_back({difference.name, difference.to});
  return changes;
}

Status check_reachable(const client::TopicInfo& present, const client::NewTopic& wanted) {
  if (wanted.partitions && *wanted.partitions < std::ssize(present.partitions)) {
    return fail(ErrorCode::invalid_partitions,
                fmt::format("topic {} has {}, and cannot shrink to {}", quote(present.name),
                            format_count(std::ssize(present.partitions), "partition"), *wanted.partitions),
                "raise partition_count in the file");
  }
  const auto replicas = static_cast<std::int64_t>(replication_factor(present));
  if (wanted.replicas && *wanted.replicas != replicas) {
    return fail(ErrorCode::invalid_replication_factor,
                fmt::format("topic {} has {}, not {}, and applying a file moves none", quote(present.name),
                            format_count(replicas, "replica"), *wanted.replicas),
                "change replication_factor in the file, or leave it out");
  }
  return {};
}

Result<TopicStep> plan_topic(client::BlockingAdmin& admin, const DeclaredTopic& declared,
                             const client::TopicInfo* present) {
  const client::NewTopic& wanted = declared.topic;
  TopicStep step{.declared = declared, .exists = present != nullptr};
  std::vector<client::SettingInfo> entries;
  if (present != nullptr) {
    KLOG_TRY(check_reachable(*present, wanted));
    const auto count = static_cast<std::int32_t>(present->partitions.size());
    if (wanted.partitions > count) step.partitions_before = count;
    if (!wanted.configs.empty()) entries = KLOG_TRY(admin.describe_settings(wanted.name));
  }
  for (const auto& [name, value] : wanted.configs) {
    // A default that happens to be equal does not count, as it can change.
    const auto entry = std::ranges::find(entries, name, &client::SettingInfo::name);
    const std::optional<std::string> own =
        entry != entries.end() && entry->set_on_topic() ? entry->value : std::nullopt;
    if (!own || !is_same_value(*own, value)) step.settings.push_back({name, own, value});
  }
  return step;
}

Status check_step(client::BlockingAdmin& admin, const TopicStep& step) {
  const client::NewTopic& topic = step.declared.topic;
  if (step.partitions_before) KLOG_TRY(admin.check_growth(topic.name, *topic.partitions));
  if (step.exists && step.settings.empty()) return {};
  const Status accepted = step.exists ? admin.check_settings(topic.name, changes_of(step)) : admin.check_topic(topic);
  if (accepted) return {};
  return fail(with_nearest_names(admin, topic.name, accepted.error(), changes_of(step)));
}

Status load_records(AdminSession& session, const std::string& topic, const std::string& path) {
  const Status loaded =
      ProduceRun{session.settings, {.topic = topic, .paths = {path}, .format = {.framing = text::Framing::json}}}.run();
  if (loaded) return {};
  std::ignore = session.admin.delete_topic(topic);  // The first error is the one to tell.
  // The fix that came with the error speaks of the flags of `klog produce`.
  return fail(loaded.error().code, fmt::format("cannot seed topic {}: {}", quote(topic), loaded.error().cause),
              R"(it takes record objects as 'klog consume --json' prints them, such as {"key":"c42","value":"paid"})");
}

}  // namespace

Result<std::vector<TopicStep>> plan_topics(AdminSession& session, std::span<const DeclaredTopic> topics) {
  const std::vector<client::TopicInfo> all = KLOG_TRY(session.admin.list_topics());
  std::vector<TopicStep> steps;
  for (const DeclaredTopic& declared : topics) {
    const auto found = std::ranges::lower_bound(all, declared.topic.name, {}, &client::TopicInfo::name);
    const bool exists = found != all.end() && found->name == declared.topic.name;
    TopicStep step = KLOG_TRY(plan_topic(session.admin, declared, exists ? &*found : nullptr));
    // The check is the request for the change itself, with a flag, and a read-only client sends no such request.
    if (!session.settings.read_only) KLOG_TRY(check_step(session.admin, step));
    steps.push_back(std::move(step));
  }
  return steps;
}

Status take_step(client::BlockingAdmin& admin, const TopicStep& step) {
  const client::NewTopic& topic = step.declared.topic;
  if (!step.exists) KLOG_TRY(admin.create_topic(topic));
  if (step.exists && !step.settings.empty()) KLOG_TRY(admin.alter_settings(topic.name, changes_of(step)));
  if (step.partitions_before) KLOG_TRY(admin.grow_topic(topic.name, *topic.partitions));
  return {};
}

Status seed_topics(const client::Settings& settings, std::span<const DeclaredTopic> topics, const std::string& note) {
  AdminSession session{settings};
  PosixDisk disk;
  if (const Result<Bytes> unfinished = disk.read_file(note)) {
    const std::string topic{unfinished->view()};
    if (session.admin.describe_topic(topic)) {
      return fail(ErrorCode::invalid_input,
                  fmt::format("an earlier --seed has not finished loading topic {}", quote(topic)),
                  "unless it is still at work, start the cluster without --seed, delete the topic, and seed again");
    }
    KLOG_TRY(disk.remove(note));
  }
  const std::vector<TopicStep> steps = KLOG_TRY(plan_topics(session, topics));
  for (const TopicStep& step : steps) {
    const auto& [topic, records] = step.declared;
    const bool loads = !step.exists && records;
    if (loads) KLOG_TRY(disk.replace_file(note, topic.name));
    KLOG_TRY(take_step(session.admin, step));
    if (!loads) continue;
    KLOG_TRY(load_records(session, topic.name, *records));
    KLOG_TRY(disk.remove(note));
  }
  return {};
}

}  // namespace klog::tools
