// Each shell's side of completion. The scripts know no command or flag, so they fit any version of the binary.
#include <csignal>

#include <unistd.h>

#include "base/json_writer.h"
#include "cmd/commands.h"
#include "cmd/completion.h"
#include "cmd/output.h"
#include "cmd/shell_line.h"

namespace klog::cmd {
namespace {

constexpr unsigned completion_patience_seconds = 2;

constexpr std::string_view bash_completion = R"script(# shellcheck shell=bash
# Tab completion for klog in bash, as `klog completion bash` prints it.

_klog() {
  local answer program=${1/#\~/$HOME} before=${COMP_LINE:0:COMP_POINT}
  # The words come quoted. They never pass through compgen, which would expand them.
  mapfile -t answer < <("$program" __complete bash "$before" "$COMP_LINE" "$2" </dev/null 2>/dev/null)
  COMPREPLY=("${answer[@]:1}")
  case ${answer[0]-} in
    files) compopt -o default ;;
    directories) compopt -o dirnames ;;
  esac
}

complete -F _klog klog
)script";

constexpr std::string_view zsh_completion = R"script(#compdef klog
# Tab completion for klog in zsh, as `klog completion zsh` prints it.

_klog() {
  local -a answer names described expl
  local entry program=${(Q)words[1]}
  answer=("${(@f)$(${program/#\~/$HOME} __complete zsh "${words[1,CURRENT]}" "$words" </dev/null 2>/dev/null)}")
  case $answer[1] in
    files) compset -P 1 '--*='; _files; return ;;
    directories) compset -P 1 '--*='; _files -/; return ;;
  esac
  for entry in $answer[2,-1]; do
    if [[ $entry == *$'\t'* ]]; then described+=("${entry/$'\t'/:}"); else names+=("$entry"); fi
  done
  if (($#described)); then _describe klog described; else _wanted values expl value compadd -a names; fi
}

if [[ $funcstack[1] == _klog ]]; then _klog "$@"; else compdef _klog klog; fi
)script";

constexpr std::string_view fish_completion =
    R"script(# Tab completion for klog in fish, as `klog completion fish` prints it.

function __klog_complete
    set -l program (string match --invert -- '*=*' (commandline -opc))[1]
    set program (string replace --regex -- '^~' $HOME $program)
    type -q -- $program; or return
    set -l before (commandline -pc | string collect)
    set -l answer ($program __complete fish "$before" "$before" </dev/null 2>/dev/null)
    switch "$answer[1]"
        case files
            # A command that fish does not know gets its own completion of paths.
            complete --do-complete "__klog_paths "(commandline -ct)
        case directories
            __fish_complete_directories (commandline -ct)
        case words
            string join -- \n $answer[2..]
    end
end

complete --command klog --no-files --arguments '(__klog_complete)'
)script";

Result<int> print_completion_script(const Arguments& args) {
  const std::optional<std::string_view> script = KLOG_TRY(args.choice<std::string_view>(
      "bash|zsh|fish", {{"bash", bash_completion}, {"zsh", zsh_completion}, {"fish", fish_completion}}));
  if (!args.json()) {
    print(*script);
    return exit_done;
  }
  std::string line;
  JsonWriter{line}.begin_object().field("script", *script).end_object();
  print_line(line);
  return exit_done;
}

// A timeout for requests would not cover a name lookup, a stopped dev cluster, or a settings file that is a pipe.
void give_up_completing_soon() {
  std::signal(SIGALRM, [](int) { ::_exit(exit_failed); });
  sigset_t alarm;
  ::sigemptyset(&alarm);
  ::sigaddset(&alarm, SIGALRM);
  ::pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
  ::alarm(completion_patience_seconds);
}

// Bash neither matches nor quotes, and replaces only `replaced`: what follows the word's last = or : or open quote.
std::string lines_for_bash(const Completions& found, std::string_view before, std::string_view replaced) {
  if (!before.ends_with(replaced)) return {};
  const std::string typed = read_shell_line(before).last;
  const ShellLine kept = read_shell_line(before.substr(0, before.size() - replaced.size()));
  std::string lines;
  for (const auto& [text, meaning] : found.words) {
    if (!text.starts_with(typed) || !text.starts_with(kept.last)) continue;
    lines += escape_for_bash(text.substr(kept.last.size()), kept.open_quote) + "\n";
  }
  return lines;
}

std::string lines_with_meanings(const Completions& found) {
  std::string lines;
  for (const auto& [text, meaning] : found.words)
    lines += fmt::format("{}{}{}\n", text, meaning.empty() ? "" : "\t", meaning);
  return lines;
}

}  // namespace

Command completion_command() {
  return {
      .name = "completion",
      .summary = "Print the script that makes Tab complete commands, flags, topics and groups",
      .details = "Installing klog puts these scripts where the shells look. This is for a klog that lies elsewhere.",
      .positionals = {{.name = "bash|zsh|fish", .help = "The shell"}},
      .examples = {{"source <(klog completion bash)", "Turn it on in this bash; in zsh, do so after compinit"},
                   {"klog completion fish | source", "Turn it on in this fish"}},
      .run = print_completion_script};
}

Result<int> answer_shell(const Command& root, const std::vector<std::string>& words) {
  const bool bash = !words.empty() && words[0] == "bash";
  if (words.size() != (bash ? 4 : 3)) return usage_error("__complete is for the scripts of 'klog completion'");
  give_up_completing_soon();
  const Completions found = complete(root, words[1], words[2]);
  constexpr std::array kinds{"words", "files", "directories"};
  print(fmt::format("{}\n{}", kinds.at(std::to_underlying(found.kind)),
                    bash ? lines_for_bash(found, words[1], words[3]) : lines_with_meanings(found)));
  return exit_done;
}

}  // namespace klog::cmd
