#include "tools/layout.h"

#include <algorithm>
#include <bit>

#include "base/json_writer.h"
#include "base/strings.h"

namespace klog::tools {
namespace {

struct LayoutField {
  std::string_view name, type;
  protocol::Version since = 0;
  std::optional<std::uint64_t> tag;
};

LayoutField parse_layout_field(std::string_view word) {
  const std::size_t mark = word.find_first_of("@#:"), colon = word.find(':');
  LayoutField field{.name = word.substr(0, mark), .type = word.substr(colon + 1)};
  if (mark == colon) return field;
  const std::string_view number = word.substr(mark + 1, colon - mark - 1);
  if (word[mark] == '@') field.since = parse_integer<protocol::Version>(number).value();
  if (word[mark] == '#') field.tag = parse_integer<std::uint64_t>(number).value();
  return field;
}

std::vector<LayoutField> parse_layout(std::string_view layout) {
  std::vector<LayoutField> fields;
  while (!layout.empty()) {
    std::size_t end = 0;
    for (int depth = 0; end < layout.size() && (depth > 0 || layout[end] != ' '); ++end) {
      depth += layout[end] == '{' ? 1 : layout[end] == '}' ? -1 : 0;
    }
    fields.push_back(parse_layout_field(layout.substr(0, end)));
    layout.remove_prefix(std::min(end + 1, layout.size()));
  }
  return fields;
}

struct Transcriber {
  protocol::Reader& in;
  JsonWriter& json;

  void object(std::string_view layout) {
    const std::vector<LayoutField> fields = parse_layout(layout);
    json.begin_object();
    for (const LayoutField& field : fields) {
      if (!field.tag && field.since <= in.dialect().version) member(field);
    }
    for (std::size_t left = in.tag_count(); left > 0 && !in.failed(); --left) {
      const protocol::Reader::TaggedField tagged = in.enter_tag();
      const auto field = std::ranges::find(fields, std::optional{tagged.tag}, &LayoutField::tag);
      if (field != fields.end()) member(*field);
      in.leave_tag(tagged);
    }
    json.end_object();
  }

  void member(const LayoutField& field) {
    json.key(field.name);
    value(field.type);
  }

  void value(std::string_view type) {
    if (type.starts_with('{')) return object(type.substr(1, type.size() - 2));
    if (type.starts_with('[')) return array(type.substr(1, type.size() - 2));
    scalar(type);
  }

  void array(std::string_view element) {
    const protocol::Length count = in.count();
    if (!count) return void(json.null());
    json.begin_array();
    for (std::size_t left = *count; left > 0 && !in.failed(); --left) value(element);
    json.end_array();
  }

  JsonWriter& scalar(std::string_view type) {
    if (type == "bool") return json.value(in.int8() != 0);
    if (type == "i8") return json.value(in.int8());
    if (type == "i16") return json.value(in.int16());
    if (type == "u16") return json.value(static_cast<std::uint16_t>(in.int16()));
    if (type == "i32") return json.value(in.int32());
    if (type == "i64") return json.value(in.int64());
    if (type == "f64") return json.value(std::bit_cast<double>(in.int64()));
    if (type == "str") return json.value(in.string());
    if (type == "bytes") return json.begin_object().field("bytes", in.bytes().size()).end_object();
    KLOG_ASSERT(type == "uuid", type);
    return json.value(Uuid{static_cast<std::uint64_t>(in.int64()), static_cast<std::uint64_t>(in.int64())});
  }
};

}  // namespace

std::optional<std::string> json_by_layout(std::string_view layout, std::string_view bytes, protocol::Dialect dialect) {
  const Bytes own = Bytes::copy_of(bytes);
  protocol::Reader in{own, dialect, protocol::max_message_elements};
  std::string text;
  JsonWriter json{text};
  Transcriber{in, json}.object(layout);
  if (in.failed() || in.remaining() > 0) return std::nullopt;
  return text;
}

}  // namespace klog::tools
