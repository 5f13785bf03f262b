// What Tab offers. The command table says it all: a value called TOPIC (or SOURCE or DEST), GROUP or PROFILE is one of
// those names, FILE, PATH and DIR are left to the shell, and one such as "lines|json|raw" lists its choices.
#pragma once

#include <string>
#include <vector>

#include "cmd/command.h"

namespace klog::cmd {

struct Completions {
  enum class Kind : std::uint8_t { words, files, directories };
  struct Word {
    std::string text;
    std::string_view meaning;
  };
  Kind kind = Kind::words;
  std::vector<Word> words;  // Whether or not they start as the typed word does, since shells match in their own ways.
};

// For the cursor at the end of `before`, which is the start of `line`. It may wait for a cluster.
Completions complete(const Command& root, std::string_view before, std::string_view line);

// The profiles, or the topics or groups of the cluster that `command` would use with `flags`, as `value_name` says.
// None if that fails, or `value_name` is another. Internal topics come only if `typed` starts as they do.
std::vector<std::string> live_names(std::string_view value_name, const Command& command, Arguments::Values flags,
                                    std::string_view typed);

// `klog __complete SHELL BEFORE LINE [WORD]`, which the scripts of `klog completion` run.
// WORD is the end of BEFORE that bash will replace.
// It prints "words", "files" or "directories", and then a word a line, with its meaning after a tab.
Result<int> answer_shell(const Command& root, const std::vector<std::string>& words);

}  // namespace klog::cmd
