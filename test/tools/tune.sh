#!/usr/bin/env bash
# The tuner's files and refusals. What it finds depends on the machine, and is not judged here.
# shellcheck source=test/mpi/lib.bash
. "${srcdir:?}/test/mpi/lib.bash"
unset OMPI_MCA_coll
tuner=../../ompi-sparse-tune

# tunes LAYOUT SETTING OPTION...: a job under the file that it writes skips none of its rules.
tunes() {
    local name='a<b>&.rules'
    echo old >"$name"
    launch "$1" "$2" -- $tuner -o "$name" --report page.html "${@:3}"
    has '100% +0:00 left'
    has '^Cases: [0-9]+ improved, [0-9]+ kept'
    lacks 'Cases: 0 improved, 0 kept'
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
check quick 'rails' tunes 2,2 network=cloud --time 2 --collectives bcast
check quick 'a file of the first release' loads_older_file
check quick 'help' documented
check quick 'no component' stops 1 'not loaded coll/sparse' OMPI_MCA_coll=^sparse 2 -o site.rules
check quick 'one rank' stops 1 'at least two ranks' $none 1 -o site.rules
check quick 'no directory' stops 1 'cannot write no/page.html' $none 2 -o site.rules -r no/page.html
check quick 'not a file' stops 1 'not a regular file' $none 2 -o .
check quick 'wrong time' stops 2 '--time takes a number' $none 2 -o site.rules --time soon
check quick 'no output' stops 2 'needs -o FILE' $none 2
