#!/usr/bin/env bash
# ompi-sparse check.
set -u
# shellcheck source=test/tools/tool.bash
. "${srcdir:?}/test/tools/tool.bash"

cat >dead.rules <<'END'
bcast          inter_node  1-8  *      tree
bcast          inter_node  9-   0-1m   tree
bcast          inter_node  4-16 0-64k  ring
bcast,scatter  inter_node  2    *      ring
barrier        global      *    1k-    flat
scan           global      0    *      flat
barrier,gather inter_node  *    *      doubling
gather         inter_node  *    *      tuned
gather         inter_node  *    *      tree
*              global      *    *      hierarchical
END
prints 'dead rules' check dead.rules <<'END'
dead.rules:3: warning: this rule never matches: earlier rules, up to dead.rules:2, take all its calls
dead.rules:4: warning: this rule never matches for bcast: earlier rules, up to dead.rules:1, take all its calls
dead.rules:5: warning: this rule never matches: the ranks share no message size, so rules see 0 bytes
dead.rules:6: warning: this rule never matches: sizes start at 1
dead.rules:7: warning: this rule is skipped for gather: its choice does not implement them
10 rules, 5 warnings
END
refuses 'warnings fail under --strict' 1 '' check --strict dead.rules

cat >unused.rules <<'END'
bcast  intra_node  *   1m-  shm
bcast  intra_node  *   *    cma
bcast  inter_node  *   1m-  ring
scan   inter_node  9-  *    ring
scan   inter_node  8   *    ring
bcast  global      *   1m-  flat
scan   global      9-  *    previous
include default
END
prints 'levels that no call gets to' check unused.rules <<'END'
unused.rules:1: warning: this rule never matches: the global rules choose nothing that has an intra_node level
unused.rules:4: warning: this rule never matches: the global rules choose nothing that has an inter_node level
7 rules, 2 warnings
END

printf 'include default\nbcast global * * flat\n' >late.rules
verdict 'a rule behind the defaults' matches "$("$tool" check late.rules)" late.rules:2: default.rules:

cat >gaps.rules <<'END'
allreduce,bcast  global      *   0-64k  hierarchical
allreduce        inter_node  8-  *      tree
gather           global      1-8 *      flat
gather           intra_node  3-  *      shm
gather           inter_node  5-  *      tree
END
prints 'calls left over' check --strict gaps.rules <<'END'
left to the previous module: allgather,allgatherv,alltoall,alltoallv,alltoallw,barrier,exscan,gatherv,reduce,reduce_scatter,reduce_scatter_block,scan,scatter,scatterv,neighbor_allgather,neighbor_allgatherv,neighbor_alltoall,neighbor_alltoallv,neighbor_alltoallw (every call)
left to the previous module: allreduce nodes=1-7 bytes=65537-
left to the previous module: bcast bytes=65537-
5 rules, 0 warnings
END

# Strips that cross cut the calls into 10^8 pieces.
crossing() {
    awk 'BEGIN { for (i = 1; i <= 10000; i++) print "bcast global", 2 * i, "* flat\nbcast global *", 2 * i, "flat" }'
}
{
    crossing
    printf '* global * * flat\nbcast global 3- 1- flat\n'
} >crossing.rules
prints 'rules that cross' check crossing.rules <<'END'
crossing.rules:20002: warning: this rule never matches: earlier rules, up to crossing.rules:20001, take all its calls
left to the previous module: neighbor_allgather,neighbor_allgatherv,neighbor_alltoall,neighbor_alltoallv,neighbor_alltoallw (every call)
20002 rules, 1 warning
END
{
    crossing
    echo '* inter_node * 0-1m tree'
} >holes.rules
verdict 'more gaps than are examined' matches "$("$tool" check holes.rules)" \
    'left to' 'perhaps left to the previous module: bcast in further ranges'

: >empty.rules
prints 'an empty file' check empty.rules <<'END'
left to the previous module: * (every call)
0 rules, 0 warnings
END

prints "han's format" check <(printf '1 bcast 1 2 1 1 1 0 han') <<<'1 rule, 0 warnings'

echo '* global * * vendor' >vendor.rules
refuses 'an unknown component' 1 'vendor.rules:1:14: unknown choice "vendor"' check vendor.rules
prints '--component' check --component vendor vendor.rules <<<'1 rule, 0 warnings'
refuses 'a missing file' 1 'none.rules: cannot read the rules file: No such file' check none.rules

# Blocks that start with the heading of a rules file are examples for users to copy.
awk '/^    # collective/ { n++; on = 1 } !/^    / { on = 0 } on { print >("example" n ".rules") }' \
    "$srcdir/docs/rules.md"
for example in example*.rules; do
    verdict "docs/rules.md: $example" "$tool" check --strict "$example"
done
