#include "api/bridge.h"

namespace klog::v1 {
namespace {

std::vector<std::int32_t> broker_numbers(const std::vector<NodeId>& brokers) {
  std::vector<std::int32_t> numbers;
  for (const NodeId broker : brokers) numbers.push_back(raw(broker));
  return numbers;
}

TopicDescription description_of(const client::TopicInfo& topic) {
  TopicDescription description{.name = topic.name, .internal = topic.internal};
  for (const client::PartitionInfo& partition : topic.partitions) {
    description.partitions.push_back({.leader = partition.leader ? std::optional{raw(*partition.leader)} : std::nullopt,
                                      .replicas = broker_numbers(partition.replicas),
                                      .in_sync_replicas = broker_numbers(partition.isr)});
  }
  return description;
}

Offsets offsets_at(client::BlockingAdmin& admin, std::string_view topic, auto place) {
  const client::TopicInfo info = or_throw(admin.describe_topic(std::string{topic}));
  std::vector<client::OffsetQuery> queries;
  for (const client::PartitionInfo& partition : info.partitions) queries.push_back({{info.name, partition.id}, place});
  const std::vector<std::optional<Offset>> found = or_throw(admin.list_offsets(queries));
  Offsets offsets;
  for (std::size_t i = 0; i < found.size(); ++i) offsets[to_public(queries[i].partition)] = raw(found[i].value());
  return offsets;
}

}  // namespace

struct Admin::State {
  explicit State(client::Settings settings) : admin{thread, std::move(settings)} {}

  client::LoopThread thread{or_throw(EventLoop::open())};
  client::BlockingAdmin admin;
};

Admin::Admin(std::string_view brokers, const Settings& settings, OnWarning on_warning)
    : state_{std::make_unique<State>(inner_settings(brokers, settings, std::move(on_warning)))} {}
Admin::Admin(Admin&&) noexcept = default;
Admin& Admin::operator=(Admin&&) noexcept = default;
Admin::~Admin() = default;

std::vector<TopicDescription> Admin::list_topics() {
  std::vector<TopicDescription> topics;
  for (const auto& topic : or_throw(state_of(state_).admin.list_topics())) topics.push_back(description_of(topic));
  return topics;
}

TopicDescription Admin::describe_topic(std::string_view topic) {
  return description_of(or_throw(state_of(state_).admin.describe_topic(std::string{topic})));
}

void Admin::create_topic(const NewTopic& topic) {
  or_throw(state_of(state_).admin.create_topic({.name = topic.name,
                                                .partitions = topic.partitions,
                                                .replicas = topic.replication_factor,
                                                .configs = {topic.settings.begin(), topic.settings.end()}}));
}

void Admin::grow_topic(std::string_view topic, std::int32_t partitions) {
  or_throw(state_of(state_).admin.grow_topic(std::string{topic}, partitions));
}

void Admin::delete_topic(std::string_view topic) { or_throw(state_of(state_).admin.delete_topic(std::string{topic})); }

Settings Admin::topic_settings(std::string_view topic) {
  Settings settings;
  for (const client::SettingInfo& entry : or_throw(state_of(state_).admin.describe_settings(std::string{topic}))) {
    if (entry.value) settings.emplace(entry.name, *entry.value);
  }
  return settings;
}

void Admin::alter_topic(std::string_view topic, const std::map<std::string, Field>& changes) {
  std::vector<client::SettingChange> list;
  for (const auto& [name, value] : changes) list.push_back({name, value});
  or_throw(state_of(state_).admin.alter_settings(std::string{topic}, std::move(list)));
}

Offsets Admin::start_offsets(std::string_view topic) {
  return offsets_at(state_of(state_).admin, topic, client::Earliest{});
}

Offsets Admin::end_offsets(std::string_view topic) {
  return offsets_at(state_of(state_).admin, topic, client::Latest{});
}

std::vector<std::string> Admin::list_groups() {
  std::vector<std::string> names;
  for (const client::GroupListing& group : or_throw(state_of(state_).admin.list_groups())) names.push_back(group.name);
  return names;
}

Offsets Admin::group_offsets(std::string_view group) {
  return to_public(or_throw(state_of(state_).admin.group_positions(std::string{group})));
}

void Admin::set_group_offsets(std::string_view group, const Offsets& offsets) {
  or_throw(state_of(state_).admin.set_group_positions(std::string{group}, to_inner(offsets)));
}

void Admin::delete_group(std::string_view group) { or_throw(state_of(state_).admin.delete_group(std::string{group})); }

}  // namespace klog::v1
