// A command line as somebody is typing it, read by the shell's rules of quoting. Nothing in it is ever run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace klog::cmd {

struct ShellLine {
  std::vector<std::string> words;  // The finished ones, unquoted, without the program's name and redirections.
  std::string last;                // The word that the text ends in; empty after a blank.
  char open_quote = 0;             // The quote that `last` has not closed.
  bool redirects = false;          // Whether `last` follows < or >.
};

ShellLine read_shell_line(std::string_view text);

// `word` with a leading ~/ expanded, or the variable's value if it is $NAME or ${NAME} and NAME is exported.
std::string expand_simply(const std::string& word);

// What to type into bash, after `open_quote` or outside quotes if that is 0, for it to read `text`.
std::string escape_for_bash(std::string_view text, char open_quote);

}  // namespace klog::cmd
