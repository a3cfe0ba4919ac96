#!/usr/bin/env bash
# Verifies the shared-memory protocol with spin, and that each of its orderings is needed.
set -uo pipefail
srcdir=${srcdir:-$(realpath "${0%/*}/../..")}
# shellcheck source=test/tally.bash
. "$srcdir/test/tally.bash"

if ! command -v spin >/dev/null; then
    echo "skip spin is not installed"
    exit 0
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$srcdir"/test/model/*.pml "$work"
cd "$work" || exit

compile() {
    spin -a "$1.pml" && cc -O1 -w -DSAFETY -DNOREDUCE -o "$1" pan.c
}

# The search must be complete, and reach every statement.
holds() {
    FAULT=0 "./$1" -w22 | tee output
    grep -q 'errors: 0$' output && ! grep -Eq 'too small|not completed|\.pml:[0-9]+, state' output
}

breaks() {
    FAULT=$2 "./$1" -w22 | tee output
    grep -q '^pan:1: assertion violated' output
}

# The models are written by hand, so they must be looked at when the code's orderings change.
# The last two are the count of a window's calls, which guards no data and is in no model.
same_orderings() {
    diff <(cd "$srcdir/ompi_coll_sparse/engine/shm" && cat channel.h channel.c region.c | tr -d ' \n' |
        grep -Eo 'atomic_(load|store|fetch_add)_explicit[^;]*' |
        sed -E 's/atomic_([a-z_]*)_explicit.*memory_order_([a-z_]*).*/\1 \2/') - <<END
load acquire
store release
load acquire
store release
load acquire
fetch_add acq_rel
load relaxed
store relaxed
END
}

check "the code has the orderings of the models" same_orderings
for model in channel region attach; do
    must "$model compiles" compile "$model" || continue
    check "$model is right" holds "$model"
    # A model's first block of definitions numbers its faults.
    while read -r name number; do
        check "$model breaks without $name" breaks "$model" "$number"
    done < <(sed -En '/^#define/,/^$/{/^$/q; s/^#define ([A-Z_]+) ([0-9]+).*/\1 \2/p}' "$model.pml")
done
