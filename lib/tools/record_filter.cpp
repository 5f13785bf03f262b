#include "tools/record_filter.h"

#include <algorithm>
#include <array>

#include <regex.h>

#include "base/strings.h"

namespace klog::tools {
namespace {

// Calls `visit(piece, in_brackets)` with each escape, named class and other byte.
void for_each_piece(std::string_view expression, auto visit) {
  std::optional<std::size_t> first_member;  // Of the brackets that are open. A ] there does not close them.
  for (std::size_t at = 0; at < expression.size();) {
    const std::string_view rest = expression.substr(at);
    const bool is_escape = first_member ? rest.starts_with("\\d") || rest.starts_with("\\\\") : rest.starts_with('\\');
    const bool is_class = first_member && rest.starts_with("[:") && rest.contains(":]");
    const std::string_view piece = rest.substr(0, is_class ? rest.find(":]") + 2 : is_escape ? 2 : 1);
    visit(piece, first_member.has_value());
    if (!first_member && piece == "[") first_member = at + (rest.starts_with("[^") ? 2 : 1);
    if (first_member && piece == "]" && at > *first_member) first_member.reset();
    at += piece.size();
  }
}

// POSIX would read \d as a plain d, and so quietly match the wrong records.
std::string expand_digit_classes(std::string_view expression) {
  std::string expanded;
  for_each_piece(expression, [&](std::string_view piece, bool in_brackets) {
    if (piece == "\\d") {
      expanded += in_brackets ? "0-9" : "[0-9]";
    } else {
      expanded += piece == "\\D" ? "[^0-9]" : piece;
    }
  });
  return expanded;
}

bool has_header(const record::Record& record, record::Header wanted) {
  for (const record::Header& header : record.headers) {
    if (header == wanted) return true;
  }
  return false;
}

}  // namespace

struct Pattern::Compiled {
  explicit Compiled(const std::string& expression) : error{::regcomp(&regex, expression.c_str(), REG_EXTENDED)} {}
  Compiled(const Compiled&) = delete;
  Compiled& operator=(const Compiled&) = delete;
  ~Compiled() {
    if (error == 0) ::regfree(&regex);
  }

  regex_t regex{};
  int error;
};

Result<Pattern> Pattern::compile(std::string_view expression) {
  Pattern pattern;
  if (expression.find_first_of("\\^$.|?*+()[]{}") == std::string_view::npos) {
    pattern.literal_ = expression;
    return pattern;
  }
  pattern.compiled_ = std::make_shared<Compiled>(expand_digit_classes(expression));
  if (pattern.compiled_->error == 0) return pattern;
  std::array<char, 128> reason{};
  ::regerror(pattern.compiled_->error, &pattern.compiled_->regex, reason.data(), reason.size());
  return fail(ErrorCode::invalid_usage,
              fmt::format("{} is not a regular expression: {}", quote(expression), to_lower(reason.data())),
              "write it as for grep -E");
}

bool Pattern::brackets_non_ascii(std::string_view expression) {
  bool found = false;
  for_each_piece(expression, [&](std::string_view piece, bool in_brackets) {
    found |= in_brackets && static_cast<unsigned char>(piece.front()) > 0x7f;
  });
  return found;
}

bool Pattern::occurs_in(std::string_view bytes) const { return find(bytes).has_value(); }

bool Pattern::matches_all_of(std::string_view bytes) const { return find(bytes) == bytes; }

std::optional<std::string_view> Pattern::find(std::string_view bytes) const {
  if (!compiled_) return bytes.contains(literal_) ? std::optional<std::string_view>{literal_} : std::nullopt;
  // REG_STARTEND lets the bytes hold zeros, but sanitizers still look for one at the end.
  const std::string terminated{bytes};
  regmatch_t match{.rm_so = 0, .rm_eo = static_cast<regoff_t>(bytes.size())};
  if (::regexec(&compiled_->regex, terminated.c_str(), 1, &match, REG_STARTEND) != 0) return std::nullopt;
  return bytes.substr(static_cast<std::size_t>(match.rm_so), static_cast<std::size_t>(match.rm_eo - match.rm_so));
}

bool RecordFilter::passes(const record::Record& record) const {
  if (key && record.key != *key) return false;
  if (value && !(record.value && value->occurs_in(*record.value))) return false;
  return std::ranges::all_of(headers,
                             [&](const auto& wanted) { return has_header(record, {wanted.first, wanted.second}); });
}

}  // namespace klog::tools
