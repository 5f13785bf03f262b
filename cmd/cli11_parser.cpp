#include "cmd/cli11_parser.h"

#include <algorithm>

#include <CLI/CLI.hpp>

namespace klog::cmd {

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
