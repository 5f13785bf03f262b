#include "security/jaas.h"

#include <vector>

#include "base/strings.h"

namespace klog::security {
namespace {

// Words and quoted strings, without the `=` and `;` between them. Nothing if a quote is left open.
std::optional<std::vector<std::string>> jaas_words(std::string_view text) {
  constexpr std::string_view between = " \t\r\n=;";
  std::vector<std::string> words;
  for (std::size_t at = 0; (at = text.find_first_not_of(between, at)) != std::string_view::npos;) {
    const char quote = text[at];
    if (quote != '"' && quote != '\'') {
      at += words.emplace_back(text.substr(at, text.find_first_of(between, at) - at)).size();
      continue;
    }
    std::string& word = words.emplace_back();
    for (++at; at < text.size() && text[at] != quote; ++at)
      word += text[text[at] == '\\' && at + 1 < text.size() ? ++at : at];
    if (at++ == text.size()) return std::nullopt;
  }
  return words;
}

}  // namespace

Result<Login> parse_jaas(std::string_view text) {
  const auto takes = [] {
    return fail(ErrorCode::invalid_config,
                R"(a PlainLoginModule or ScramLoginModule, then: required username="NAME" password="SECRET";)");
  };
  const std::vector<std::string> words = jaas_words(text).value_or(std::vector<std::string>{});
  if (words.empty() || words.size() % 2 != 0) return takes();
  if (!words[0].ends_with("PlainLoginModule") && !words[0].ends_with("ScramLoginModule")) return takes();
  Login login;
  for (std::size_t i = 2; i < words.size(); i += 2) {
    if (words[i] == "username") login.user = words[i + 1];
    if (words[i] == "password") login.password = words[i + 1];
    if (words[i] == "tokenauth" && to_lower(words[i + 1]) == "true") return takes();
  }
  if (login.user.empty() || login.password.empty()) return takes();
  return login;
}

}  // namespace klog::security
