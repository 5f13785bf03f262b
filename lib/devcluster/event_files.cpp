#include "devcluster/event_files.h"

#include <algorithm>

#include <fcntl.h>
#include <fmt/ranges.h>

#include "devcluster/unsynced.h"
#include "text/json_scan.h"

namespace klog::devcluster {
namespace {

constexpr std::size_t longest_event_line = 64 << 10;

std::optional<std::string> shortened(const std::optional<std::string>& name) {
  return name ? std::optional{name->substr(0, longest_name_in_event)} : std::nullopt;
}

std::optional<StoredEvent> parse_event(std::string_view line) {
  if (!line.starts_with(R"({"timestamp":)") || !text::scan_whole_json(line).valid()) return std::nullopt;
  StoredEvent event{.json = std::string{line}};
  for (text::JsonItems members{line}; members.next();) {
    const std::string name = text::unescape_json(members.name()).value_or("");
    const auto words = members.value().starts_with('"') ? text::unescape_json(members.value()) : std::nullopt;
    if (name == "timestamp") event.time = Timestamp{parse_integer<std::int64_t>(members.value()).value_or(0)};
    if (name == "broker") event.broker = members.value();
    if (name == "type") event.type = words.value_or("");
    if (name == "message") event.message = words.value_or("");
    if (name == "topic") event.topic = words;
    if (name == "group") event.group = words;
  }
  return event;
}

Descriptor open_to_read(const std::string& path) { return open_path(path, O_RDONLY).value_or(Descriptor{}); }

}  // namespace

void EventWriter::write(Timestamp time, NodeId broker, const Event& event) {
  if (size_ >= largest_file) {
    std::rename(path_.c_str(), (path_ + ".old").c_str());
    file_ = Descriptor{};
  }
  std::string line;
  if (!file_) {
    file_ = open_path(path_, O_WRONLY | O_CREAT | O_APPEND).value_or(Descriptor{});
    size_ = facts_of(file_.get()).value_or(FileFacts{}).size;
    if (size_ > 0) line += '\n';  // The last one may not be whole.
  }
  JsonWriter json{line};
  json.begin_object().field("timestamp", time).field("type", name_of(event.type)).field("broker", broker);
  json.field("topic", shortened(event.topic)).field("partition", event.partition);
  json.field("group", shortened(event.group)).field("message", event.message);
  json.key("details").raw(fmt::format("{{{}}}", event.details.substr(event.details.empty() ? 0 : 1))).end_object();
  line += '\n';
  size_ += line.size();
  if (::write(file_.get(), line.data(), line.size()) != std::ssize(line)) file_ = Descriptor{};
}

Status EventFilter::add_types(std::string_view list) {
  for (const std::string_view word : split_list(list)) {
    std::string type = to_lower(word);
    std::ranges::replace(type, '-', '_');
    if (std::ranges::count(event_type_names, type) == 0) {
      return fail(ErrorCode::invalid_usage, fmt::format("no event has the type {}", quote(word)),
                  fmt::format("the types are {}", fmt::join(event_type_names, ", ")));
    }
    types.push_back(std::move(type));
  }
  return {};
}

bool EventFilter::passes(const StoredEvent& event) const {
  // What was left out under no topic or group may have been about any.
  const bool may_be_any = !event.topic && !event.group && event.json.contains(R"("details":{"omitted":)");
  const bool fits_names = may_be_any || ((!topic || event.topic == topic) && (!group || event.group == group));
  const bool fits_text = text.empty() || to_lower(event.type + ' ' + event.message).contains(to_lower(text));
  return (types.empty() || std::ranges::count(types, event.type) > 0) && fits_names && event.time >= since && fits_text;
}

// The supervisor's is first, so that a fault comes before what it causes in the same millisecond.
EventReader::EventReader(const Layout& layout) {
  accounts_.push_back({layout.events()});
  for (const NodeId id : layout.ids()) accounts_.push_back({layout.events_of(id)});
}

std::vector<StoredEvent> EventReader::read_new() {
  std::vector<StoredEvent> events;
  for (Account& account : accounts_) {
    // Looked at first: once the file has been renamed, it is complete.
    const std::optional<FileFacts> named = facts_of(account.path), open = facts_of(account.file.get());
    account.drain(events);
    if (!named || (open && open->id == named->id)) continue;
    // It may have turned over twice.
    const std::optional<FileFacts> earlier = facts_of(account.path + ".old");
    if (earlier && (!open || open->id != earlier->id))
      Account{.file = open_to_read(account.path + ".old")}.drain(events);
    account = {account.path, open_to_read(account.path)};
    account.drain(events);
  }
  std::ranges::stable_sort(events, {}, &StoredEvent::time);
  return events;
}

void EventReader::Account::drain(std::vector<StoredEvent>& events) {
  std::string block(longest_event_line, '\0');
  for (ssize_t count = 0; (count = ::read(file.get(), block.data(), block.size())) > 0;) {
    unfinished.append(block, 0, static_cast<std::size_t>(count));
    std::string_view rest = unfinished;
    for (std::size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1)) {
      if (auto event = parse_event(trim(rest.substr(0, end)))) events.push_back(*std::move(event));
    }
    unfinished = rest.size() <= longest_event_line ? std::string{rest} : "";
  }
}

}  // namespace klog::devcluster
