#include "tools/topic_file.h"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "base/strings.h"
#include "config/spelling.h"
#include "metadata/topic_name.h"
#include "text/json_scan.h"
#include "tools/text_file.h"

namespace klog::tools {
namespace {

constexpr std::size_t max_topic_file_size = 16 << 20;

// Every piece of JSON here is a view into the file's text, which is how an error finds its line.
class TopicFileParser {
 public:
  TopicFileParser(const std::string& path, std::string_view content) : path_{path}, content_{content} {}

  Result<std::vector<DeclaredTopic>> parse() const {
    const std::string_view json = trim(content_);
    if (!json.starts_with('{')) return fault(content_, "the file is not a JSON object", shape);
    if (const text::JsonScan scan = text::scan_whole_json(json); !scan.valid()) {
      const std::string_view rest = json.substr(scan.length);
      return fault(trim(rest).empty() ? rest : trim(rest), scan.fault(json));
    }
    const Members members = KLOG_TRY(members_of(json, "the file"));
    for (const Member& member : members) {
      if (member.name != "topics") return unknown_field(member, {"topics"});
    }
    if (members.empty() || !members[0].value.starts_with('[')) return fault(json, "there is no list of topics", shape);
    return parse_topics(members[0].value);
  }

 private:
  struct Member {
    std::string name;
    std::string_view value;
  };
  using Members = std::vector<Member>;

  static constexpr std::string_view shape = R"(write it like {"topics":[{"name":"orders","partition_count":6}]})";

  Result<std::vector<DeclaredTopic>> parse_topics(std::string_view list) const {
    std::vector<DeclaredTopic> topics;
    std::map<std::string, std::string> names;  // By their folded form.
    for (text::JsonItems items{list}; items.next();) {
      DeclaredTopic declared = KLOG_TRY(parse_topic(items.value()));
      const std::string& name = declared.topic.name;
      if (const auto [other, is_new] = names.emplace(metadata::fold_topic_name(name), name); !is_new) {
        if (other->second == name) return fault(items.value(), fmt::format("topic {} comes twice", quote(name)));
        return fault(items.value(),
                     fmt::format("topic {} differs from {} only in '.' and '_'", quote(name), quote(other->second)),
                     "no cluster takes both, so rename one");
      }
      topics.push_back(std::move(declared));
    }
    return topics;
  }

  Result<DeclaredTopic> parse_topic(std::string_view object) const {
    DeclaredTopic declared;
    const Members members = KLOG_TRY(members_of(object, "a topic"));
    for (const Member& member : members) KLOG_TRY(read_field(member, declared));
    if (declared.topic.name.empty()) return fault(object, "a topic has no name", shape);
    if (const Status valid = metadata::validate_topic_name(declared.topic.name); !valid) {
      return fault(object, valid.error().cause, valid.error().fix);
    }
    return declared;
  }

  Status read_field(const Member& member, DeclaredTopic& into) const {
    if (member.name == "name") {
      into.topic.name = KLOG_TRY(string_of(member));
    } else if (member.name == "partition_count") {
      into.topic.partitions = KLOG_TRY(count_of<std::int32_t>(member));
    } else if (member.name == "replication_factor") {
      into.topic.replicas = KLOG_TRY(count_of<std::int16_t>(member));
    } else if (member.name == "configs") {
      const Members settings = KLOG_TRY(members_of(member.value == "null" ? "{}" : member.value, "configs"));
      for (const Member& setting : settings) {
        std::string value = KLOG_TRY(setting_value_of(setting));
        into.topic.configs.emplace_back(setting.name, std::move(value));
      }
    } else if (member.name == "records") {
      const std::string relative = KLOG_TRY(string_of(member));
      const std::filesystem::path folder = std::filesystem::path{path_}.parent_path();
      into.records = (folder.empty() ? "." : folder) / relative;
    } else {
      return unknown_field(member, {"name", "partition_count", "replication_factor", "configs", "records"});
    }
    return {};
  }

  Result<Members> members_of(std::string_view object, std::string_view what) const {
    if (!object.starts_with('{')) return fault(object, fmt::format("{} must be an object", what), shape);
    Members members;
    std::set<std::string> names;
    for (text::JsonItems items{object}; items.next();) {
      std::string name = KLOG_TRY(string_of({"a name", items.name()}));
      if (!names.insert(name).second) return fault(items.name(), fmt::format("{} comes twice", quote(name)));
      members.push_back({std::move(name), items.value()});
    }
    return members;
  }

  Result<std::string> string_of(const Member& member) const {
    std::optional<std::string> string =
        member.value.starts_with('"') ? text::unescape_json(member.value) : std::nullopt;
    if (string && !string->contains('\0')) return *std::move(string);
    return refuse(member, "give a string");
  }

  template <class T>
  Result<std::optional<T>> count_of(const Member& member) const {
    if (member.value == "null") return std::nullopt;
    if (const auto count = parse_integer<T>(member.value); count > 0) return count;
    return refuse(member, fmt::format("give a number from 1 to {}, or leave it to the brokers by leaving it out",
                                      std::numeric_limits<T>::max()));
  }

  Result<std::string> setting_value_of(const Member& setting) const {
    if (setting.value == "null" || setting.value.starts_with('{') || setting.value.starts_with('[')) {
      return refuse(setting, "give a string, a number, true or false");
    }
    if (!setting.value.starts_with('"')) return std::string{setting.value};
    const std::string given = KLOG_TRY(string_of(setting));
    Result<std::string> plain = config::without_unit(setting.name, given);
    return plain ? plain : fault(setting.value, plain.error().cause, plain.error().fix);
  }

  std::unexpected<Error> unknown_field(const Member& member, const std::vector<std::string_view>& known) const {
    const auto meant = nearest(member.name, known);
    return fault(member.value, fmt::format("{} is no field here", quote(member.name)),
                 meant ? fmt::format("did you mean '{}'?", *meant) : fmt::format("use {}", fmt::join(known, ", ")));
  }

  std::unexpected<Error> refuse(const Member& member, std::string_view fix) const {
    return fault(member.value, fmt::format("{} cannot be {}", printable(member.name), quote(member.value)), fix);
  }

  std::unexpected<Error> fault(std::string_view place, std::string_view cause, std::string_view fix = {}) const {
    const auto line = 1 + std::count(content_.data(), place.data(), '\n');
    return fail(ErrorCode::invalid_input,
                fmt::format("line {} of {}: {}", line, path_ == "-" ? "standard input" : quote(path_), cause),
                std::string{fix});
  }

  const std::string& path_;
  std::string_view content_;
};

}  // namespace

Result<std::vector<DeclaredTopic>> read_topic_file(const std::string& path) {
  const std::string content = KLOG_TRY(read_text_file(path, max_topic_file_size));
  return TopicFileParser{path, content}.parse();
}

}  // namespace klog::tools
