# Once: hail completions fish > ~/.config/fish/completions/hail.fish
function __hail_complete
    set -l current (commandline -ct)
    set -l found (hail _complete (commandline -opc)[2..] "$current" 2>/dev/null)
    if set -q found[1]
        string join \n -- $found
    else
        __fish_complete_path "$current"
    end
end
complete -c hail -f -a '(__hail_complete)'
