#!/usr/bin/env bash
# Help, version, the man page, and mistakes on the command line.
set -u
# shellcheck source=test/tools/tool.bash
. "${srcdir:?}/test/tools/tool.bash"

manual=$(sed 's/\\-/-/g' "$srcdir/ompi_coll_sparse/tools/ompi-sparse.1")
mapfile -t commands < <("$tool" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p')
verdict 'help lists the commands' matches "${commands[*]}" check simulate
verdict version matches "$("$tool" --version)" 'ompi-sparse ' .
for command in "${commands[@]}"; do
    help=$("$tool" "$command" --help)
    verdict "$command --help" matches "$help" "Usage: ompi-sparse $command" --version
    mapfile -t options < <(grep -Eo -- '--[a-z-]+' <<<"$help" | sort -u | grep -v usage)
    for option in "${options[@]}"; do
        verdict "the man page has $command $option" grep -qF -- "$option" <<<"$manual"
    done
done

refuses 'no command' 2 'needs a command'
refuses 'wrong command' 2 'did you mean "check"?' chek
refuses 'no file' 2 'needs a rules file' check
refuses 'two files' 2 'takes one rules file' convert a b
refuses 'wrong option' 2 --frobnicate overlay --frobnicate
verdict 'full disk' matches "$("$tool" overlay --nodes 2 2>&1 >/dev/full)" '' 'cannot write'
