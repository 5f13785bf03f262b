# Tab completion for klog in fish, as `klog completion fish` prints it.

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
