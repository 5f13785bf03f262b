#include "cmd/help.h"

#include <algorithm>

#include <fmt/ranges.h>
#include <unistd.h>

#include "base/strings.h"
#include "cmd/terminal.h"
#include "text/width.h"

namespace klog::cmd {
namespace {

using Definitions = std::vector<std::pair<std::string, std::string>>;

std::size_t page_width() { return std::clamp<std::size_t>(terminal_width(STDOUT_FILENO).value_or(100), 40, 100); }

// Breaks a paragraph that starts after `margin` into lines that do.
std::string wrap(std::string_view paragraph, std::string_view margin = "") {
  const auto lines = text::wrap_to_width(paragraph, page_width() - margin.size());
  return fmt::format("{}\n", fmt::join(lines, fmt::format("\n{}", margin)));
}

std::string section(std::string_view title, const Definitions& definitions) {
  if (definitions.empty()) return {};
  const std::size_t widest_term = page_width() * 3 / 10;
  std::size_t width = 0;
  for (const auto& [term, meaning] : definitions) width = std::max(width, std::min(term.size(), widest_term));
  const std::string margin(width + 4, ' ');
  std::string text = fmt::format("\n{}:\n", title);
  for (const auto& [term, meaning] : definitions) {
    text += term.size() > width ? fmt::format("  {}\n{}", term, margin) : fmt::format("  {:{}}  ", term, width);
    text += wrap(meaning, margin);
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
  if (command.trailing.empty()) return text;
  const std::string rest = fmt::format("-- {}...", command.trailing);
  text += command.trailing_is_optional ? " [" + rest + "]" : " " + rest;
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

// A family of commands that has no examples of its own shows the first of each member.
std::vector<Example> examples_of(const Command& command) {
  std::vector<Example> examples = command.examples;
  if (!examples.empty()) return examples;
  for (const Command& subcommand : command.subcommands) {
    if (const auto own = examples_of(subcommand); !own.empty()) examples.push_back(own.front());
  }
  return examples;
}

// The lines themselves are never wrapped, so that they can be pasted.
std::string example_section(const Command& command) {
  std::string text;
  for (const Example& example : examples_of(command)) {
    text += fmt::format("  # {}  {}\n", wrap(example.purpose, "  # "), example.line);
  }
  return text.empty() ? text : "\nExamples:\n" + text;
}

}  // namespace

std::string help_text(const Command& command, std::string_view path) {
  std::string text = fmt::format("{}\nUsage: {}\n", wrap(command.summary), synopsis(command, path));
  for (const std::string_view paragraph : split_list(command.details, '\n')) text += "\n" + wrap(paragraph);
  text += command.subcommands.empty() ? argument_sections(command) : subcommand_sections(command);
  text += example_section(command);
  if (!command.subcommands.empty()) text += fmt::format("\nRun '{} COMMAND --help' for more.\n", path);
  return text;
}

}  // namespace klog::cmd
