# shellcheck shell=bash
# Results are lines of output: "ok NAME", "not ok NAME" or "skip NAME". These functions write them
# and add them up.

# must NAME COMMAND...: silent if COMMAND succeeds; otherwise a failure, with what it printed.
must() {
    local name=$1 output
    shift
    output=$("$@" 2>&1) && return
    echo "not ok $name"
    indent <<<"$output"
    return 1
}

# check NAME COMMAND...: the same, and success counts as a test.
check() {
    must "$@" && echo "ok $1"
}

# Keeps quoted output from being counted.
indent() {
    sed 's/^/    /'
}

# tally COMMAND...: passes on what COMMAND prints, less the totals of any tally inside it, and ends
# with "N passed, N failed". Fails if a test did, if none ran, or if COMMAND itself did.
tally() {
    local line passed=0 failed=0 skipped=0 total='^[0-9]+ (skipped|passed, [0-9]+ failed)$'
    while IFS= read -r line; do
        case $line in
        'ok '*) ((++passed)) ;;
        'not ok '*) ((++failed)) ;;
        'skip '*) ((++skipped)) ;;
        esac
        [[ $line =~ $total ]] || printf '%s\n' "$line"
    done < <("$@")
    wait $! || ((failed > 0)) || failed=1
    ((skipped == 0)) || echo "$skipped skipped"
    echo "$passed passed, $failed failed"
    ((failed == 0 && passed + skipped > 0))
}
