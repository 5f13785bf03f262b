#include "cmd/shell_line.h"

#include <algorithm>

#include "cmd/arguments.h"

namespace klog::cmd {
namespace {

class ShellLineReader {
 public:
  void read(char c) {
    if (std::exchange(escaped_, false)) return read_escaped(c);
    if (c == '\\' && line_.open_quote != '\'') {
      escaped_ = true;
    } else if (line_.open_quote == 0) {
      read_unquoted(c);
    } else if (c == line_.open_quote) {
      line_.open_quote = 0;
    } else {
      add(c);
    }
  }

  ShellLine finish() {
    // The program's name is the first word that sets no variable.
    const auto program = std::ranges::find_if(line_.words, [](const std::string& word) { return !word.contains('='); });
    line_.words.erase(line_.words.begin(), program == line_.words.end() ? program : program + 1);
    return std::move(line_);
  }

 private:
  void read_escaped(char c) {
    if (c == '\n') return;
    if (line_.open_quote == '"' && !std::string_view{"$`\"\\"}.contains(c)) add('\\');
    add(c);
  }

  void read_unquoted(char c) {
    if (c == '\'' || c == '"') {
      line_.open_quote = c;
      in_word_ = true;
    } else if (c == '<' || c == '>') {
      if (line_.last == "1" || line_.last == "2") line_.redirects = true;  // The descriptor is no argument.
      end_word();
      line_.redirects = true;
    } else if (c == ' ' || c == '\t' || c == '\n') {
      end_word();
    } else {
      add(c);
    }
  }

  void add(char c) {
    line_.last += c;
    in_word_ = true;
  }

  void end_word() {
    if (!std::exchange(in_word_, false)) return;
    std::string word = std::exchange(line_.last, {});
    if (!std::exchange(line_.redirects, false)) line_.words.push_back(std::move(word));
  }

  ShellLine line_;
  bool in_word_ = false;
  bool escaped_ = false;
};

}  // namespace

ShellLine read_shell_line(std::string_view text) {
  ShellLineReader reader;
  for (const char c : text) reader.read(c);
  return reader.finish();
}

std::string expand_simply(const std::string& word) {
  if (word.starts_with("~/")) return environment("HOME").value_or("~") + word.substr(1);
  if (!word.starts_with('$')) return word;
  const bool braced = word.starts_with("${") && word.ends_with('}');
  return environment((braced ? word.substr(2, word.size() - 3) : word.substr(1)).c_str()).value_or(word);
}

std::string escape_for_bash(std::string_view text, char open_quote) {
  const std::string_view special = open_quote == 0 ? " !\"#$&'()*;<>?[\\]^`{|}~" : open_quote == '"' ? "!\"$\\`" : "'";
  const std::string quote(open_quote == 0 ? 0 : 1, open_quote);
  std::string typed;
  for (const char c : text) {
    // Outside quotes a backslash makes any character plain, so the quote is closed around it.
    typed += special.contains(c) ? quote + '\\' + c + quote : std::string{c};
  }
  // Readline closes the quote unless the text ends in one, as it does where ours has just been opened again.
  return !text.empty() && special.contains(text.back()) ? typed + quote : typed;
}

}  // namespace klog::cmd
