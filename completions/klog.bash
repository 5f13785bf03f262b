# shellcheck shell=bash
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
