#compdef klog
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
