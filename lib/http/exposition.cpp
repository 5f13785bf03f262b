#include "http/exposition.h"

#include "base/strings.h"

namespace klog::http {
namespace {

// A group's name may hold any bytes, and a label must be UTF-8.
void append_label(std::string& text, std::string_view name, std::string_view value) {
  text += fmt::format("{}=\"", name);
  for (const char c : printable(value)) text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  text += "\",";
}

}  // namespace

Exposition& Exposition::begin(std::string_view name, std::string_view type, std::string_view help) {
  family_ = fmt::format("klog_{}", name);
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family_, help, type);
  return *this;
}

void Exposition::sample(const Latencies& latencies, Labels labels) {
  std::int64_t count = 0;
  for (std::size_t i = 0; i < latencies.counts.size(); ++i) {
    count += latencies.counts[i];
    const bool is_last = i == Latencies::bounds.size();
    write("_bucket", labels,
          is_last ? "+Inf" : fmt::format("{}", std::chrono::duration<double>{Latencies::bounds[i]}.count()),
          std::to_string(count));
  }
  write("_sum", labels, {}, fmt::format("{}", latencies.seconds));
  write("_count", labels, {}, std::to_string(count));
}

void Exposition::write(std::string_view suffix, Labels labels, std::string_view bound, std::string_view value) {
  text_.append(family_).append(suffix);
  if (labels.size() > 0 || !bound.empty()) {
    text_ += '{';
    for (const auto& [name, text] : labels) append_label(text_, name, text);
    if (!bound.empty()) append_label(text_, "le", bound);
    text_.back() = '}';
  }
  text_.append(" ").append(value).append("\n");
}

}  // namespace klog::http
