# shellcheck shell=bash
# What the tests of ompi-sparse share. They run in a scratch directory.

tool=${BUILD:?}/ompi-sparse
scratch=$(mktemp -d) || exit
failed=0
finish() {
    local status=$?
    rm -rf "$scratch"
    exit $((status ? status : failed))
}
trap finish EXIT
cd "$scratch" || exit

verdict() {
    local name=$1
    shift
    if "$@"; then echo "ok $name"; else echo "not ok $name" && failed=1; fi
}

# prints NAME ARGUMENT... <EXPECTED: the tool succeeds, with just this on standard output.
prints() {
    local name=$1
    shift
    "$tool" "$@" >found </dev/null || echo "exit status $?" >>found
    verdict "$name" diff - found
}

# refuses NAME STATUS CAUSE ARGUMENT...: the tool fails, and names the cause on standard error.
refuses() {
    local name=$1 status=$2 cause=$3 message
    shift 3
    message=$("$tool" "$@" 2>&1 >/dev/null)
    message="$?: $message"
    verdict "$name" matches "$message" "$status: " "$cause"
}

matches() {
    [[ $1 == "$2"*"$3"* ]] || ! echo "found $1"
}
