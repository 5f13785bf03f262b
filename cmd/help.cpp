#include "cmd/help.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/strings.h"

namespace klog::cmd {
namespace {

constexpr std::size_t page_width = 100;
constexpr std::size_t widest_term = 30;

using Definitions = std::vector<std::pair<std::string, std::string>>;

// Breaks a paragraph that starts at column `indent` into lines that start there.
std::string wrap(std::string_view paragraph, std::size_t indent) {
  std::string text;
  std::size_t column = indent;
  for (const std::string_view word : split_list(paragraph, ' ')) {
    if (!text.empty()) {
      const bool fits = column + 1 + word.size() <= page_width;
      text += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    text += word;
    column += word.size();
  }
  return text + "\n";
}

std::string section(std::string_view title, const Definitions& definitions) {
  if (definitions.empty()) return {};
  std::size_t width = 0;
  for (const auto& [term, meaning] : definitions) width = std::max(width, std::min(term.size(), widest_term));
  std::string text = fmt::format("\n{}:\n", title);
  for (const auto& [term, meaning] : definitions) {
    text +=
        term.size() > width ? fmt::format("  {}\n{:{}}", term, "", width + 4) : fmt::format("  {:{}}  ", term, width);
    text += wrap(meaning, width + 4);
  }
  return text;
}

std::string synopsis(const Command& command, std::string_view path) {
  std::string text{path};
  if (!command.subcommands.empty()) text += command.default_subcommand.empty() ? " COMMAND" : " [COMMAND]";
  for (const Positional& positional : command.positionals) {
    const std::string name = fmt::format("{}{}", positional.name, positional.repeats() ? "..." : "");
    text += positional.required() ? " " + name : " [" + name + "]";
  }
  text += " [FLAGS]";
  if (!command.trailing.empty()) text += fmt::format(" -- {}...", command.trailing);
  return text;
}

Definitions flag_definitions(const std::vector<Flag>& flags) {
  Definitions definitions;
  for (const Flag& flag : flags) {
    definitions.emplace_back(
        fmt::format("{}{}{}{}", flag.names.starts_with("--") ? "    " : "", fmt::join(split_list(flag.names), ", "),
                    flag.value.empty() ? "" : " ", flag.value),
        fmt::format("{}{}", flag.help, flag.repeats ? " (may repeat)" : ""));
  }
  return definitions;
}

std::string subcommand_sections(const Command& command) {
  Definitions definitions;
  std::string default_flags;
  for (const Command& subcommand : command.subcommands) {
    const bool is_default = subcommand.name == command.default_subcommand;
    definitions.emplace_back(subcommand.name, fmt::format("{}{}", subcommand.summary, is_default ? " (default)" : ""));
    if (is_default) {
      default_flags = section(fmt::format("Flags of {}", subcommand.name), flag_definitions(subcommand.all_flags()));
    }
  }
  return section("Commands", definitions) + default_flags + section("Flags", flag_definitions(command.flags));
}

std::string argument_sections(const Command& command) {
  Definitions definitions;
  for (const Positional& positional : command.positionals) definitions.emplace_back(positional.name, positional.help);
  return section("Arguments", definitions) + section("Flags", flag_definitions(command.all_flags()));
}

}  // namespace

std::string help_text(const Command& command, std::string_view path) {
  std::string text = fmt::format("{}\n\nUsage: {}\n", command.summary, synopsis(command, path));
  for (const std::string_view paragraph : split_list(command.details, '\n')) text += "\n" + wrap(paragraph, 0);
  text += command.subcommands.empty() ? argument_sections(command) : subcommand_sections(command);
  if (!command.examples.empty()) text += "\nExamples:\n";
  for (const Example& example : command.examples) text += fmt::format("  # {}\n  {}\n", example.purpose, example.line);
  if (!command.subcommands.empty()) text += fmt::format("\nRun '{} COMMAND --help' for more.\n", path);
  return text;
}

}  // namespace klog::cmd
