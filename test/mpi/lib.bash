# shellcheck shell=bash
# What the scripts in this directory share. To run one by hand, or only its tests that match:
#
#   BUILD=DIR test/mpi/NAME.sh [REGULAR_EXPRESSION]
set -uo pipefail
srcdir=$(realpath "${BASH_SOURCE[0]%/*}/../..")
# shellcheck source=config/env.sh.in
. "${BUILD:?set BUILD to the build directory}/env.sh"
programs=$BUILD/test/mpi
wanted=${1-${SPARSE_TEST_ONLY-}}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_coll=sparse OMPI_MCA_pml=ob1 OMPI_MCA_btl=^ofi,openib,uct,usnic
export OMPI_MCA_odls_base_sigkill_timeout=0 # or each job that must fail takes two seconds

# `check LEVEL NAME COMMAND...` runs a test in an empty directory, from that level upwards.
# The test ends at its first failing command.
check() {
    local level=$1 name=$2 status
    shift 2
    case $level:${SPARSE_TEST_LEVEL-} in
    quick:* | *:full) ;;
    full:* | *:quick) return 0 ;;
    esac
    [[ $name =~ $wanted ]] || return 0
    (
        cd "$(mktemp -d -p "$work")" || exit
        set -eE
        trap 'explain "$name" "$BASH_COMMAND"' ERR
        "$@"
    )
    status=$?
    case $status in
    0) echo "ok $name" ;;
    77) echo "skip $name" ;;
    *) echo "not ok $name" ;;
    esac
}

explain() {
    echo "--- $1: failed at: $2"
    [[ ! -f launched ]] || echo "$(<launched)"
    [[ ! -f output ]] || grep -av -m 24 '^coll:sparse: [a-z_]* ranks=' output || true
    [[ ! -f output ]] || grep -a -m 8 '^coll:sparse: [a-z_]* ranks=' output || true
    exit 1
} >&2

skip() { exit 77; }
complain() { explain "$name" "$*"; }
needs_no_sanitizer() { [[ -z ${SPARSE_PRELOAD-} ]] || skip; }

needs_cluster() {
    [[ -f $work/namespaces ]] || MPIRUN=true "$srcdir/test/cluster" 1x1 true 2>/dev/null || skip
    touch "$work/namespaces"
}

openmpi_major() { mpirun --version | sed -En '1s/.* ([0-9]+)\..*/\1/p'; }
ompi_info() {
    env -u OMPI_MCA_coll "LD_PRELOAD=${SPARSE_PRELOAD-}" "${sanitizer_options[@]}" ompi_info "$@"
}
collectives() { "$programs/tables" collectives; }

# The node of each rank, dealt out in turn. Open MPI 5.0.7's --map-by node fails on uneven nodes.
deal() {
    local slots=() node turn
    IFS=, read -ra slots <<<"$1"
    [[ $1 != *x* ]] || for ((node = 0; node < ${1%x*}; node++)); do slots[node]=${1#*x}; done
    for ((turn = 0; turn < $(printf '%s\n' "${slots[@]}" | sort -n | tail -n 1); turn++)); do
        for node in "${!slots[@]}"; do ((turn >= slots[node])) || printf '%s ' "$node"; done
    done
}

# Adds to launch's command what puts the ranks on these nodes.
place() {
    local node rank=0
    if (($(openmpi_major) >= 5)); then
        for node in $1; do echo "node$node"; done >placement
        command+=(--map-by seq:file=placement)
    else
        for node in $1; do echo "rank $((rank++))=node$node slot=*"; done >placement
        command+=(--rankfile ./placement)
    fi
}

# `launch LAYOUT [SETTING...] -- PROGRAM [ARGUMENT...]` leaves what the job prints in `output`.
#
#   LAYOUT    ranks on this host (5), or an emulated cluster (2x2, 3,1,2)
#   SETTING   NAME=VALUE for coll_sparse_NAME; round_robin; nodes="0 1 1 0", the node of each
#             rank; or an option of mpirun
#   PROGRAM   relative to the build's test/mpi
#
# It also reads the variables `limit` (seconds), `shim` (a library to preload in the ranks) and
# `prologue` (shell commands that each rank runs first; they see $rank and $node).
launch() {
    local option layout=$1 command=(timeout -k 5 "${limit:-90}") preload=${SPARSE_PRELOAD-}
    shift
    if [[ $layout == *[x,]* ]]; then
        needs_cluster
        command+=("$srcdir/test/cluster" "$layout")
    else
        command+=(mpirun --oversubscribe -n "$layout" --mca btl_tcp_if_include lo)
    fi
    for (( ; $# > 0; )); do
        case $1 in
        --) break ;;
        round_robin) place "$(deal "$layout")" ;;
        nodes=*) place "${1#*=}" ;;
        -x) command+=("${@:1:2}") && shift ;;
        --mca) command+=("${@:1:3}") && shift 2 ;;
        [a-z]*=*) command+=(-x "OMPI_MCA_coll_sparse_$1") ;;
        *) command+=("$1") ;;
        esac
        shift
    done
    # Through mpirun, so that spawned jobs get them too.
    for option in ${SPARSE_PRELOAD:+"${sanitizer_options[@]}"}; do command+=(-x "$option"); done
    # shellcheck disable=SC2016 # for the ranks' shell
    [[ -z ${prologue-} ]] ||
        command+=(bash -c 'rank=$OMPI_COMM_WORLD_RANK node=$HOSTNAME; '"$prologue"'; exec "$@"' -)
    [[ -z ${shim-} ]] || preload+=" $programs/.libs/$shim.so"
    [[ -z $preload ]] || command+=(env "LD_PRELOAD=$preload")
    command+=("$programs/$2" "${@:3}")
    printf '%q ' "${command[@]}" >launched
    "${command[@]}" </dev/null >output 2>&1
}
sanitizer_options=(
    "TSAN_OPTIONS=ignore_noninstrumented_modules=1:${TSAN_OPTIONS-}"
    "ASAN_OPTIONS=detect_leaks=0:${ASAN_OPTIONS-}" "UBSAN_OPTIONS=halt_on_error=1:${UBSAN_OPTIONS-}"
)

# Like launch, and the report, which stays in `report`, must show that sparse made every call. The
# program is correct, so it must draw no word of a mismatch, nor of a stall unless the test asks.
job() {
    local stall=("stall_warning=${SPARSE_TEST_STALL:-$((${limit:-90} / 3))}")
    [[ $* != *stall_warning=* ]] || stall=()
    rm -f report
    launch "$1" report="$PWD/report" "${stall[@]}" "${@:2}"
    lacks '^coll:sparse: .*(ranks disagree|others never made)'
    ((${#stall[@]} == 0)) || lacks '^coll:sparse: stalled'
    has '^call [a-z_]* (hierarchical|flat)/' report
    lacks '^fallback' report
}

# `refused PATTERN LAYOUT ...`: the job must stop with that error, printed once.
refused() {
    local status=0
    limit=20 launch "${@:2}" || status=$?
    ((status != 0 && status != 124 && status != 137)) || complain "the exit status is $status"
    has "^coll:sparse: error: .*$1"
    counts 1 '^coll:sparse: error: '
    lacks '^passed'
}

# These take an extended regular expression, and a file (default: output).
has() { grep -aqE -- "$1" "${2:-output}" || complain "no \"$1\" in ${2:-output}"; }
lacks() { ! grep -aE -m 3 -- "$1" "${2:-output}" >&2 || complain "\"$1\" in ${2:-output}"; }
counts() {
    local found
    found=$(grep -acE -- "$2" "${3:-output}" || true)
    ((found == $1)) || complain "$found lines of \"$2\", not $1"
}

# Writes its arguments to site.rules, a line each, and gives that file to the test's jobs.
rules() {
    printf '%s\n' "$@" >site.rules
    export OMPI_MCA_coll_sparse_dynamic_rules_filename=site.rules
}

# `ruled RULES COMMAND...` runs the command under those rules, ahead of the built-in ones.
ruled() {
    rules "$1" 'include default'
    "${@:2}"
}

# `passes PROGRAM SCENARIOS LAYOUT [SETTING...]`, with the scenarios in one word.
passes() {
    local scenarios scenario
    read -rd '' -a scenarios <<<"$2" || true
    "${runner:-job}" "${@:3}" -- "$1" "${scenarios[@]}"
    for scenario in "${scenarios[@]}"; do has "^passed $scenario$"; done
}

# `same_bits PROGRAM SETTING JOB...`, where a job is a layout and its settings in one word.
same_bits() {
    local layout words
    for layout in "${@:3}"; do
        read -ra words <<<"$layout"
        passes "$1" digests "${words[@]}" "$2"
        grep '^digest' output >digests
        [[ -f first ]] || cp digests first
        diff first digests >output
    done
}

# `random LAYOUT [SETTING...]` also reads `iterations`, `bytes` and `options`. Each test has its
# own seed; SPARSE_TEST_SEED changes them all.
random() {
    local seed words count=${iterations:-150}
    read -r seed _ < <(cksum <<<"$name ${SPARSE_TEST_SEED-}")
    read -ra words <<<"${options-}"
    [[ ${SPARSE_TEST_LEVEL-} != full ]] || count=$((4 * count))
    "${runner:-job}" "$@" -- random --seed "$seed" --iterations "$count" \
        --max-bytes "${bytes:-400000}" "${words[@]}"
    has '^passed'
}

# `with NAME=VALUE COMMAND...` sets one of the variables that the functions above read.
with() {
    local -x "$1"
    "${@:2}"
}

# In Open MPI 5.0.7 it leaks a kilobyte for each communicator, with or without sparse above it.
without_leaking_han() { export OMPI_MCA_coll_han_priority=-1; }

# In GiB.
needs_memory() {
    (($(awk '/^MemAvailable/ { print int($2 / 2^20) }' /proc/meminfo) >= $1)) || skip
}

# shellcheck disable=SC2034 # for the scripts
to_tuned=$'* intra_node * * tuned\n* inter_node * * tuned'
