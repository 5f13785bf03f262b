// The command table: each command is declared once, as data, and the parser, the help, the man pages and
// Tab completion are made from that. completion.h says which names of values Tab knows.
//
//   Command greet_command() {
//     return {.name = "greet",
//             .summary = "Say hello",
//             .positionals = {{.name = "NAME", .help = "Whom to greet"}},
//             .flags = {{"-n,--count", "N", "How many times (default: 1)"}},
//             .examples = {{"klog greet world -n 2", "Greet the world twice"}},
//             .run = greet};
//   }
//
// Every command also takes --help, --output and --json without declaring them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cmd/arguments.h"

namespace klog::cmd {

struct Flag {
  std::string_view names;  // "-b,--brokers,--bootstrap-server". The first long name is the one that Arguments knows.
  std::string_view value;  // What the help calls its value; empty for a switch. Each use takes exactly one.
  std::string_view help;
  bool repeats = false;  // Otherwise a second use is an error.

  std::string_view name() const;
  bool is_called(std::string_view word) const;
};

enum class Arity : std::uint8_t { one, optional, one_or_more, any };

// Only the last positional of a command may have an arity other than `one`.
struct Positional {
  std::string_view name;  // "TOPIC"
  std::string_view help;
  Arity arity = Arity::one;
  std::string_view flag;  // A flag that gives the same, as "--topic" does in Kafka's scripts.

  std::string_view flag_name() const { return flag.empty() ? flag : Flag{flag}.name(); }
  bool required() const { return arity == Arity::one || arity == Arity::one_or_more; }
  bool repeats() const { return arity == Arity::one_or_more || arity == Arity::any; }
};

// Flags of other tools that this command lacks, and what to do instead.
struct ForeignFlag {
  std::string_view names;
  std::string_view advice;
};

struct Example {
  std::string_view line;
  std::string_view purpose;
};

// A command has either `subcommands` or `run`. A subcommand's flags may come before its name as well as after it.
struct Command {
  std::string_view name;
  std::string_view summary;  // One line, without a full stop.
  std::string_view details;  // Paragraphs, split by "\n", which the help wraps.
  std::vector<Positional> positionals;
  std::vector<Flag> flags;
  std::vector<ForeignFlag> foreign_flags;
  std::string_view trailing;  // "CMD" if the command takes `-- CMD...` at its end.
  bool trailing_is_optional = false;
  std::vector<Example> examples;
  std::vector<Command> subcommands;
  std::string_view default_subcommand;  // Runs when none is named.
  bool subcommands_as_flags = false;    // `topics --create` means `topics create`.
  // Gives the exit status. The caller prints an error, and takes the status from its code.
  Result<int> (*run)(const Arguments&) = nullptr;

  // `flags`, then those that stand for positionals, then those that every command takes.
  std::vector<Flag> all_flags() const;
};

// The flag called `name` of `command`, or else of a command under it.
std::optional<Flag> find_flag(const Command& command, std::string_view name);

// Joins lists of flags, so that commands can share some.
std::vector<Flag> operator+(std::vector<Flag> first, const std::vector<Flag>& second);

// `klog` itself, with every command under it.
Command root_command();

}  // namespace klog::cmd
