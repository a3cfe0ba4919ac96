#!/usr/bin/env bash
# Adds an algorithm as docs/design.md describes: one row in the table, and one file.
set -euo pipefail
: "${srcdir:?}" "${BUILD:?}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
core=$srcdir/ompi_coll_sparse

mkdir "$work/rules"
sed '/^#undef/i SPARSE_ALGORITHM(TOY, toy, ONLY(BCAST), ONLY(BCAST), 0, SPARSE_NEEDS_ALL_PAIRS, "a toy")' \
    "$core/rules/algorithms.def" >"$work/rules/algorithms.def"

mapfile -t sources < <(find "$core"/{plan,rules,topology} -name '*.c')
read -ra hwloc < <(pkg-config --cflags --libs hwloc)
$SPARSE_CC -D_GNU_SOURCE -I"$work" -I"$core" -I"$BUILD/ompi_coll_sparse" -o "$work/toy" "${sources[@]}" \
    "$srcdir"/test/plan/toy{,_test}.c "$srcdir"/test/unit/{scenario,player,player_components}.c "${hwloc[@]}"
"$work/toy"
