#!/usr/bin/env bash
# The tuner's files and refusals. What it finds depends on the machine, and is not judged here.
# shellcheck source=test/mpi/lib.bash
. "${srcdir:?}/test/mpi/lib.bash"
unset OMPI_MCA_coll
tuner=../../ompi-sparse-tune
figures='latency=[0-9.]+[nmu]?s,overhead=[0-9.]+[nmu]?s,bandwidth=[0-9.]+.bit,connection=[0-9.]+.bit'

# tunes LAYOUT SETTING OPTION...: a job under the file that it writes skips none of its rules.
tunes() {
    local name='a<b>&.rules'
    echo old >"$name"
    launch "$1" "$2" -- $tuner -o "$name" --report page.html "${@:3}"
    has '100% +0:00 left'
    has '^Cases: [0-9]+ improved, [0-9]+ kept'
    has '^The previous module is faster in (none|[0-9]+) of [1-9][0-9]* calls'
    has '<g class="previous"><polyline points="[0-9]' page.html
    if [[ $1 == *,* ]]; then has "^#?network $figures$" "$name"; else lacks network "$name"; fi
    lacks '^[^#].* previous$' "$name"
    [[ $(tail -n 1 "$name") == 'include default' ]]
    [[ $1 != *,* ]] || lacks ' flat$' "$name"
    ompi-sparse check --strict "$name" >checked
    has '<polyline points="[0-9]' page.html
    has '<h2>a&#60;b&#62;&#38;.rules</h2>' page.html
    lacks 'nan|inf|https?:|<script' page.html
    [[ -z $(find . -name '*.tmp') ]]
    OMPI_MCA_coll=sparse launch "$1" "$2" "dynamic_rules_filename=$name" -- ../tools/calls \
        allreduce 4096 0 bcast 524288 1 allgather 8 0
    lacks 'coll:sparse: '
}

# One case ends long before its time is up, so load on the machine cannot cut it short.
tries_choices() {
    launch 3x2 trace=1 -- $tuner -o site.rules --time 60 --collectives barrier --components --flat
    local choice
    for choice in inter_node={tree,doubling,direct,fastest,tuned} intra_node={p2p,basic} global={flat,previous}; do
        has "barrier .*$choice .*rule="
    done
    lacks 'inter_node=halving '
    has '^Cases: (0 improved, 1|1 improved, 0) kept'
    # Whatever opens more connections comes after all that does not.
    sed -n '/global=previous/,$p' output >later
    lacks 'intra_node=(shm|cma|p2p) inter_node=(tree|doubling|direct) ' later
    sed '/global=previous/,$d' output >earlier
    lacks '=(flat|tuned|basic) ' earlier
}

safe_candidates() {
    "$BUILD/test/tools/candidates" >output
    has '^bcast inter_node .* segment='
    has '^allreduce inter_node .* radix='
    lacks '(reduce|scan).* segment='
    counts 6 '^bcast global .* xhc;'
    counts 2 '^allreduce global .* xhc;'
}

# Under these parameters sparse moves a vector in tiny pieces, with delays between them.
stock_wins() {
    profile 2 1 'allreduce ranks=2 nodes=1 bytes=32769-65536 mean=65536 calls=900 seconds=1 waiting=0'
    launch 2 max_scratch=1k jitter=1 -- $tuner -o site.rules -r page.html --time 3 --profile report
    has '^The previous module is faster in 1 of 1 calls:$'
    has '^  allreduce at 64k: .* against .*, [0-9.]+ times as fast$'
    has 'the previous module is up to [0-9.]+× as fast' page.html
    has '^With the rules for the previous module: [1-9][0-9.]+% of the time in collectives'
    sed -i 's/^#allreduce/allreduce/' site.rules
    ompi-sparse explain --rules site.rules --layout 2 allreduce 40000 >output
    has 'global=previous'
}

# Load on the machine only ever makes a network seem slower, so each figure has one sure bound.
measures_network() {
    local latency overhead bandwidth connection
    [[ $EUID == 0 && -c /dev/net/tun ]] || skip
    needs_no_sanitizer
    NET='5000 160 40 1000' launch 2x3 -- $tuner -o site.rules --network-only --time 4
    has "^Network: $figures$"
    lacks '^Cases'
    read -r latency overhead bandwidth connection < <(
        sed -En 's/^#?network //p' site.rules | sed -E 's/[a-z]+=//g; s/ms/e3/g; s/us|mbit//g; s/,/ /g'
    )
    awk "BEGIN { exit !($latency + 2 * $overhead > 6500 && $latency < 100000 && $overhead > 750 &&
        $bandwidth < 176 && $connection < 44 && $bandwidth > 1.5 * $connection) }"
    sed -i 's/^#network/network/' site.rules
    ompi-sparse simulate --rules site.rules --layout 64x4 barrier >output
    has '^estimated_time_us: [0-9]{4,}[.]'
}

# One connection cannot tell a port's rate from its own.
too_small_for_figures() {
    launch 2x1 -- $tuner -o site.rules --network-only --time 1
    has 'only a comment in the file: these ranks are too few'
    has '^#network ' site.rules
}

# profile RANKS NODES LINE...: a report with these `size` lines.
profile() {
    {
        echo "run ranks=$1 nodes=$2 seconds=400.0 collectives=100.0 waiting=30.0 share=25.0%"
        printf 'size %s share=1.0%% rule=a seconds=9 b.rules:2\n' "${@:3}"
    } >report
}

follows_profile() {
    profile 6 3 \
        'allreduce ranks=6 nodes=3 bytes=2049-4096 mean=3000 calls=600000 seconds=40 waiting=10' \
        'allreduce ranks=6 nodes=3 bytes=2049-4096 mean=3000 calls=200000 seconds=10 waiting=0' \
        'barrier ranks=6 nodes=3 bytes=0-0 mean=0 calls=600000 seconds=20.01 waiting=20' \
        'alltoallv ranks=2 nodes=2 bytes=513-1024 mean=800 calls=600000 seconds=10 waiting=0' \
        'gatherv ranks=6 nodes=3 bytes=65-128 mean=96 calls=500000 seconds=4 waiting=0' \
        'gatherv ranks=6 nodes=3 bytes=513-1024 mean=576 calls=100000 seconds=6 waiting=0' \
        'bcast ranks=5 nodes=4 bytes=5-8 mean=8 calls=600000 seconds=9.99 waiting=0'
    launch 3x2 trace=1 -- $tuner -o site.rules -r page.html --time 3 --profile report
    has '^  allreduce at 3000: 40.0%, to become'
    has '^  alltoallv of 2 ranks on 2 nodes at 400: 10.0%, to become'
    has '^  gatherv at 96: 10.0%, to become'
    counts 3 ', to become'
    has '^  communicators that this job cannot form: 10.0%'
    has '^Gain to expect: -?[0-9.]+% of the time in collectives, -?[0-9.]+% of the run'
    lacks 'The report is of'
    has 'coll:sparse: allreduce ranks=6 nodes=3 bytes=3000 global=previous'
    has 'coll:sparse: alltoallv ranks=2 nodes=2 .*global=previous'
    lacks '(barrier|bcast) .*global=previous'
    counts 3 '<figure>' page.html
    ompi-sparse check --strict site.rules >checked
}

# `reads_report FILTER`, of a real job on another number of ranks.
reads_report() {
    OMPI_MCA_coll=sparse launch 3 report=whole -- ../tools/calls alltoall 200000 0
    grep -E "$1" whole >report
    launch 2 -- $tuner -o site.rules --time 2 --profile report
    has '^  alltoall at 200000: [0-9.]+%, to become'
    has '^Gain to expect: '
    has '^That is for 2 ranks on 1 node, as here. The report is of 3 ranks'
}

# What the first release's tuner could write: every choice, pattern and option that it tried.
loads_older_file() {
    cat >site.rules <<'END'
# Written by ompi-sparse-tune 0.1.0 for ranks=6 nodes=3 overlay=circulant.
allreduce            inter_node 3  8193-128k  halving message=63k
allreduce            intra_node 2  8193-128k  shm pattern=slices segment=16k
allreduce            inter_node 3  0-90  doubling
allreduce            intra_node 2  0-90  cma pattern=exchange
reduce               inter_node 3  131073-  ring segment=32k message=7k
reduce               intra_node 2  131073-  p2p fanin=2
scan                 intra_node 2  0-90  shm pattern=doubling
exscan               intra_node 2  0-90  shm pattern=leader
bcast                inter_node 3  *  tree segment=2m
alltoall             inter_node 3  *  shortest
barrier              global     6  *  flat

include default
END
    ompi-sparse check --strict site.rules >checked
    OMPI_MCA_coll=sparse launch 3x2 dynamic_rules_filename=site.rules trace=1 -- ../tools/calls \
        allreduce 16384 0 allreduce 8 0 reduce 262144 1 scan 8 0 exscan 8 0 bcast 8 1 alltoall 8 0
    counts 7 '^coll:sparse: [a-z]+ ranks=6 .* rule=site.rules'
    lacks 'warning|error'
}

# stops STATUS CAUSE SETTING RANKS OPTION...: says so once, and leaves the old file.
stops() {
    local status=0
    echo old >site.rules
    limit=20 launch "$4" -x "$3" -- $tuner "${@:5}" || status=$?
    ((status == $1)) || complain "the exit status is $status"
    counts 1 "^ompi-sparse-tune: .*$2"
    [[ $(<site.rules) == old ]]
}

# `wrong_profile CAUSE LINE [OPTION...]`
wrong_profile() {
    echo "$2" >report
    stops 1 "$1" "$none" 2 -o site.rules --profile report "${@:3}"
}

documented() {
    local option
    [[ $(ompi-sparse-tune --version) == 'ompi-sparse-tune '[0-9]* ]]
    sed 's/\\-/-/g' "$srcdir/ompi_coll_sparse/tools/ompi-sparse-tune.1" >manual
    launch 2 -- $tuner --help
    counts 1 '^Usage: ompi-sparse-tune'
    while read -r option; do
        has "$option" manual
    done < <(grep -Eo -- '--[a-z-]+' output | grep -v usage)
}

none=OMPI_MCA_coll_sparse_trace=0
check quick 'one node' tunes 2 trace=0 --time 2
check quick 'unequal nodes' tunes 2,1,1 overlay=mesh --time 2 --collectives allreduce,bcast,gatherv
check quick 'the choices that apply' tries_choices
check quick 'no choice that is unsafe' safe_candidates
check quick 'the previous module wins' stock_wins
check usual 'the figures of the network' measures_network
check quick 'too few ranks for the figures' too_small_for_figures
check quick 'a profile' follows_profile
check quick 'a real report' reads_report .
check usual 'a report of the first release' reads_report '^(# coll/sparse: sums|call|transport|peers) '
check quick 'rails' tunes 2,2 network=cloud --time 2 --collectives bcast
check quick 'a file of the first release' loads_older_file
check quick 'help' documented
check quick 'no component' stops 1 'not loaded coll/sparse' OMPI_MCA_coll=^sparse 2 -o site.rules
check quick 'one rank' stops 1 'at least two ranks' $none 1 -o site.rules
check quick 'no directory' stops 1 'cannot write no/page.html' $none 2 -o site.rules -r no/page.html
check quick 'not a file' stops 1 'not a regular file' $none 2 -o .
check quick 'wrong time' stops 2 '--time takes a number' $none 2 -o site.rules --time soon
check usual 'no network' stops 1 'at least two nodes' $none 2 -o site.rules --network-only
check usual 'no profile' stops 1 'cannot read absent' $none 2 -o site.rules --profile absent
check usual 'profile as output' stops 2 'would overwrite' $none 2 -o site.rules -p ./site.rules
check usual 'not a report' wrong_profile 'report has no calls' 'include default'
check usual 'a broken report' wrong_profile 'report:1: seconds= takes a number' \
    'call bcast previous calls=1 bytes=8 seconds=nan'
check usual 'nothing to tune' wrong_profile 'these --collectives' \
    'call bcast previous calls=1 bytes=8 seconds=1' --collectives scan
check quick 'no output' stops 2 'needs -o FILE' $none 2
