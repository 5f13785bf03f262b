#include "cmd/cli11_parser.h"

#include <algorithm>

#include <CLI/CLI.hpp>

#include "base/strings.h"

namespace klog::cmd {
namespace {

// CLI11 would give `--flag=` the next word as its value, so that becomes `--flag` and an empty word.
void spell_out_empty_values(const std::vector<FlagUse>& flags, std::vector<std::string>& words) {
  const auto takes_value = [&](std::string_view name) {
    return std::ranges::any_of(flags, [&](const FlagUse& flag) {
      return flag.takes_value && std::ranges::count(split_list(flag.names), name) > 0;
    });
  };
  const auto takes_next_word = [&](const std::string& word) {
    if (!word.starts_with('-') || word.starts_with("--")) return takes_value(word);
    const auto first = std::ranges::find_if(word, [&](char letter) { return takes_value(std::string{'-', letter}); });
    return word.end() - first == 1;
  };
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (word->starts_with("--") && word->ends_with('=') && takes_value(word->substr(0, word->size() - 1))) {
      word->pop_back();
      word = words.emplace(word + 1);
    } else if (takes_next_word(*word) && word + 1 != words.end()) {
      ++word;
    }
  }
}

}  // namespace

Result<std::vector<std::string>> take_flags(std::vector<FlagUse>& flags, std::vector<std::string> words) try {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();  // CLI11's own positionals would split a word such as "[a,b]" into two.
  std::vector<CLI::Option*> options;
  for (const FlagUse& flag : flags) {
    CLI::Option* option = flag.takes_value ? app.add_option(flag.names)->allow_extra_args(false)
                                           : app.add_flag(flag.names)->disable_flag_override();
    options.push_back(option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll));
  }
  spell_out_empty_values(flags, words);
  std::ranges::reverse(words);  // CLI11 takes them from the back.
  app.parse(words);
  for (std::size_t i = 0; i < flags.size(); ++i) flags[i].values = options[i]->results();
  return app.remaining();
} catch (const CLI::ParseError& error) {
  const std::string_view message = error.what();
  if (!message.ends_with("missing")) return fail(ErrorCode::invalid_usage, std::string{message});
  return fail(ErrorCode::invalid_usage, fmt::format("{} needs a value", message.substr(0, message.find(':'))));
}

}  // namespace klog::cmd
