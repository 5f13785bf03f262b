#include "cmd/man_pages.h"

#include <algorithm>

#include "base/strings.h"
#include "cmd/output.h"

namespace klog::cmd {
namespace {

struct ManEntry {
  std::string_view term, meaning;
};

constexpr ManEntry man_exit_statuses[] = {
    {"0", "Done."},
    {"1", "The command failed."},
    {"2", "Wrong usage."},
    {"3", "The cluster could not be reached."},
    {"4", "A check ran and found a problem."},
    {"128+N", "Signal N ended the command, after it had finished what was under way."},
};

constexpr ManEntry man_variables[] = {
    {"KLOG_BROKERS", "The cluster, as HOST:PORT,..., where no flag names one."},
    {"KLOG_PROFILE", "The profile to use where neither a flag nor KLOG_BROKERS names a cluster."},
    {"KLOG_DEV_CLUSTER", "The dev cluster that klog dev-cluster acts on without --name."},
    {"KLOG_HOME", "One directory for dev clusters and profiles, in place of klog's XDG directories."},
    {"NO_COLOR", "Turns colour off."},
};

constexpr ManEntry man_files[] = {
    {"~/.config/klog", "Profiles. XDG_CONFIG_HOME takes the place of ~/.config."},
    {"~/.local/state/klog", "Dev clusters and their data. XDG_STATE_HOME takes the place of ~/.local/state."},
};

// Text as roff shows it unchanged: no line becomes a request, and what is copied from the page works in a shell.
std::string roff(std::string_view text) {
  static constexpr ManEntry escapes[] = {{"\\", "\\e"},  {"-", "\\-"},   {"'", "\\(aq"}, {"\"", "\\(dq"},
                                         {"`", "\\(ga"}, {"~", "\\(ti"}, {"^", "\\(ha"}};
  std::string source;
  for (const char& c : text) {
    if (c == '.' && (source.empty() || source.ends_with('\n'))) source += "\\&";
    const std::string_view character{&c, 1};
    const auto* escape = std::ranges::find(escapes, character, &ManEntry::term);
    source += escape == std::end(escapes) ? character : escape->meaning;
  }
  return source;
}

std::string roff_bold(std::string_view text) { return fmt::format("\\fB{}\\fR", roff(text)); }
std::string roff_italic(std::string_view text) { return fmt::format("\\fI{}\\fR", roff(text)); }

std::string roff_item(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n{}\n{}\n", term, roff(meaning));
}

std::string roff_section(std::string_view title, std::string_view body) {
  return body.empty() ? "" : fmt::format(".SH {}\n{}", title, body);
}

std::string man_entries(std::span<const ManEntry> entries) {
  std::string source;
  for (const auto& [term, meaning] : entries) source += roff_item(roff_bold(term), meaning);
  return source;
}

std::string man_synopsis(const Command& command, std::string_view path) {
  std::string source = roff_bold(path);
  if (!command.subcommands.empty()) source += " " + roff_italic("COMMAND");
  for (const Positional& positional : command.positionals) {
    const std::string name = roff_italic(positional.name) + (positional.repeats() ? "..." : "");
    source += positional.required() ? " " + name : " [" + name + "]";
  }
  source += " [" + roff_italic("FLAGS") + "]";
  if (!command.trailing.empty()) {
    const std::string rest = fmt::format("{} {}...", roff_bold("--"), roff_italic(command.trailing));
    source += command.trailing_is_optional ? " [" + rest + "]" : " " + rest;
  }
  return source + "\n";
}

std::string man_description(const Command& command) {
  std::string source = roff(command.summary) + ".\n";
  for (const std::string_view paragraph : split_list(command.details, '\n')) source += ".PP\n" + roff(paragraph) + "\n";
  for (const Positional& each : command.positionals) source += roff_item(roff_italic(each.name), each.help);
  return source;
}

std::string man_flags(const std::vector<Flag>& flags) {
  std::string source;
  for (const Flag& flag : flags) {
    std::string term;
    for (const std::string_view name : split_list(flag.names)) term += (term.empty() ? "" : ", ") + roff_bold(name);
    if (!flag.value.empty()) term += " " + roff_italic(flag.value);
    source += roff_item(term, fmt::format("{}{}", flag.help, flag.repeats ? " (may repeat)" : ""));
  }
  return source;
}

std::string man_examples(const Command& command) {
  std::string source;
  for (const auto& [line, purpose] : command.examples) {
    source += fmt::format(".PP\n{}:\n.RS 4\n.EX\n{}\n.EE\n.RE\n", roff(purpose), roff(line));
  }
  return source;
}

bool has_same_flag(const std::vector<Flag>& flags, const Flag& flag) {
  return std::ranges::any_of(flags,
                             [&](const Flag& each) { return each.names == flag.names && each.help == flag.help; });
}

// Those that every command under `command` takes, which the page lists only once.
std::vector<Flag> flags_in_common(const Command& command) {
  if (command.subcommands.empty()) return command.all_flags();
  std::vector<Flag> common = flags_in_common(command.subcommands.front());
  for (const Command& subcommand : command.subcommands) {
    const std::vector<Flag> its = flags_in_common(subcommand);
    std::erase_if(common, [&](const Flag& flag) { return !has_same_flag(its, flag); });
  }
  return common;
}

std::string man_subcommands(const Command& command, std::string_view path, const std::vector<Flag>& common) {
  std::string source;
  for (const Command& subcommand : command.subcommands) {
    const std::string its_path = fmt::format("{} {}", path, subcommand.name);
    std::vector<Flag> own = subcommand.all_flags();
    std::erase_if(own, [&](const Flag& flag) { return has_same_flag(common, flag); });
    source += fmt::format(".SS {}{}\n{}.PP\n", roff(subcommand.name),
                          subcommand.name == command.default_subcommand ? " (the default)" : "",
                          man_synopsis(subcommand, its_path));
    source += man_description(subcommand) + man_flags(own) + man_examples(subcommand);
    source += man_subcommands(subcommand, its_path, common);
  }
  return source;
}

// No date, so that a page changes only when the table does. No hyphenation, which would break flags.
std::string man_head(const Command& command, std::string_view name, std::string_view path) {
  return fmt::format(
             ".\\\" Made by scripts/regenerate from the command table in cmd/.\n"
             ".TH {} 1 \"\" \"klog " KLOG_VERSION "\" \"klog Manual\"\n.nr HY 0\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n",
             roff(to_upper(name)), roff(name), roff(command.summary)) +
         roff_section("SYNOPSIS", man_synopsis(command, path)) + roff_section("DESCRIPTION", man_description(command));
}

std::string man_name(const Command& command) { return fmt::format("klog-{}", command.name); }

std::string man_page_of_command(const Command& command) {
  const std::string path = fmt::format("klog {}", command.name);
  const std::vector<Flag> common = flags_in_common(command);
  return man_head(command, man_name(command), path) + roff_section("COMMANDS", man_subcommands(command, path, common)) +
         roff_section(command.subcommands.empty() ? "FLAGS" : "FLAGS OF ALL COMMANDS", man_flags(common)) +
         roff_section("EXAMPLES", man_examples(command)) +
         roff_section("SEE ALSO", roff_bold("klog") + "(1), for exit statuses and the environment\n");
}

std::string man_page_of_root(const Command& root) {
  std::string commands;
  for (const Command& each : root.subcommands) commands += roff_item(roff_bold(man_name(each)) + "(1)", each.summary);
  return man_head(root, root.name, root.name) + roff_section("COMMANDS", commands) +
         roff_section("FLAGS", man_flags(root.flags + flags_in_common(root))) +
         roff_section("EXIT STATUS", man_entries(man_exit_statuses)) +
         roff_section("ENVIRONMENT", man_entries(man_variables)) + roff_section("FILES", man_entries(man_files)) +
         roff_section("EXAMPLES", man_examples(root));
}

}  // namespace

Result<int> print_man_page(const Command& root, const std::vector<std::string>& words) {
  if (words.empty()) {
    print_line(root.name);
    for (const Command& command : root.subcommands) print_line(man_name(command));
  } else if (words[0] == root.name) {
    print(man_page_of_root(root));
  } else {
    const auto command = std::ranges::find(root.subcommands, words[0], man_name);
    if (command == root.subcommands.end()) return usage_error(fmt::format("there is no page {}", quote(words[0])));
    print(man_page_of_command(*command));
  }
  return exit_done;
}

}  // namespace klog::cmd
