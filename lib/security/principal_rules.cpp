#include "security/principal_rules.h"

#include <regex>

#include "base/strings.h"

namespace klog::security {
namespace {

// std::regex recurses for each character.
constexpr std::size_t longest_mapped_subject = 1000;

// Up to the next slash that no backslash escapes.
std::optional<std::string> take_rule_part(std::string_view& text) {
  std::string part;
  for (std::size_t at = 0; at < text.size(); part += text[at++]) {
    if (text[at] == '/') {
      text.remove_prefix(at + 1);
      return part;
    }
    if (text[at] == '\\' && at + 1 < text.size() && text[++at] != '/') part += '\\';
  }
  return std::nullopt;
}

}  // namespace

struct PrincipalRules::Rule {
  std::optional<std::regex> pattern;  // None for DEFAULT.
  std::string replacement, letter_case;
};

Result<PrincipalRules> PrincipalRules::parse(std::string_view text) {
  const auto refuse = [all = text] {
    return fail(ErrorCode::invalid_config, fmt::format("ssl.principal.mapping.rules cannot be {}", quote(all)),
                "write it like RULE:^CN=([^,]*).*$/$1/L,DEFAULT");
  };
  PrincipalRules parsed;
  for (text = trim(text); !text.empty(); text = trim(text)) {
    Rule rule;
    if (text.starts_with("RULE:")) {
      text.remove_prefix(5);
      const std::optional<std::string> pattern = take_rule_part(text), replacement = take_rule_part(text);
      if (!pattern || !replacement) return refuse();
      rule.replacement = *replacement;
      try {
        rule.pattern.emplace(*pattern);
      } catch (const std::regex_error&) {
        return refuse();
      }
    }
    const std::string_view rest = text.substr(0, text.find(','));
    rule.letter_case = trim(rest);
    if (rule.pattern ? !rule.letter_case.empty() && rule.letter_case != "L" && rule.letter_case != "U"
                     : rule.letter_case != "DEFAULT")
      return refuse();
    text.remove_prefix(std::min(rest.size() + 1, text.size()));
    parsed.rules_.push_back(std::make_shared<Rule>(std::move(rule)));
  }
  if (parsed.rules_.empty()) return refuse();
  return parsed;
}

std::optional<std::string> PrincipalRules::user_of(const std::string& subject) const {
  for (const auto& rule : rules_) {
    if (!rule->pattern) return subject;
    if (subject.size() > longest_mapped_subject) return std::nullopt;
    std::smatch match;
    if (!std::regex_match(subject, match, *rule->pattern)) continue;
    const std::string user = match.format(rule->replacement);
    return rule->letter_case == "L" ? to_lower(user) : rule->letter_case == "U" ? to_upper(user) : user;
  }
  return std::nullopt;
}

}  // namespace klog::security
