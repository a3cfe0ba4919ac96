#!/usr/bin/env bash
# What explain says, under rules that leave nothing to the built-in ones.
set -u
# shellcheck source=test/tools/tool.bash
. "${srcdir:?}/test/tools/tool.bash"

cat >site.rules <<'END'
*         global      *  *  hierarchical
allreduce intra_node  2  *  shm pattern=exchange
*         intra_node  *  *  shm
allreduce inter_node  *  *  direct
allreduce inter_node  *  *  ring
*         inter_node  *  *  tree
END

prints 'winners and steps' explain -r site.rules -l 1,2 bcast 8 -s 1 <<'END'
bcast ranks=3 nodes=2 bytes=8 global=hierarchical intra_node=shm inter_node=tree rule=site.rules:1

global (ranks: 3)
  wins    site.rules:1: *               global      *       *           hierarchical

intra_node (ranks on the node: 1)
  wins    site.rules:3: *               intra_node  *       *           shm

intra_node (ranks on the node: 2)
  wins    site.rules:3: *               intra_node  *       *           shm

inter_node (nodes: 2)
  wins    site.rules:6: *               inter_node  *       *           tree

steps of rank 1 (node 1, leader)
   1  receive 8 bytes from rank 0 (node 0) into output[0], as #0
   2  wait    for #0
   3  publish 8 bytes to rank 2 from output[0]
   4  end     once all transfers are done
END

"$tool" explain -r site.rules -l 3,2,2 --non-commutative allreduce 1k | grep -E 'skipped|because' |
    tr -s ' ' >found
verdict 'each skip once, with its reason' diff - found <<'END'
 skipped site.rules:2: allreduce intra_node 2 * shm pattern=exchange
 because the exchange pattern is for a single node
 skipped site.rules:4: allreduce inter_node * * direct
 because it needs coll_sparse_overlay=mesh
 skipped site.rules:5: allreduce inter_node * * ring
 because the op does not commute
END

says() { verdict "$1" grep -qF -- "$2" < <("$tool" explain "${@:3}"); }
says 'a component' 'The whole call goes to tuned.' -l 4x2 -f global=tuned bcast 8
says 'an absent one' 'because the component is absent' -l 4x2 -f global=han --without han bcast 8
says 'dealt ranks' 'steps of rank 3 (node 0)' -l 3x2 --round-robin barrier -s 3
says 'long plans' 'more like these' -l 4x2 bcast 1g -s 0
says 'relayed data' 'from what has arrived' -l 4x2 alltoallv 8 -s 0
says 'no bytes' 'returns at once' -l 4x2 bcast 0

for layout in '' 0 4x 4x0 x4 3,,1 '3,' 2x2x2 -1 99999999999999999999 65536x65536; do
    refuses "layout '$layout'" 2 '--layout takes' explain --layout="$layout" bcast 8
done
refuses 'no layout' 2 'needs --layout' explain bcast 8
refuses 'no size' 2 'needs a collective and a size' explain -l 4 bcast
refuses 'wrong size' 2 'not "8q"' explain -l 4 bcast 8q
refuses 'wrong collective' 2 'did you mean "allreduce"?' explain -l 4 alreduce 8
refuses 'wrong root' 2 '--root takes a rank from 0 to 3' explain -l 4 --root 4 bcast 8
refuses 'wrong rank' 2 '--steps takes a rank from 0 to 3' explain -l 4 -s x bcast 8
refuses 'wrong choice' 1 'did you mean "ring"?' explain -l 4 -f inter_node=rnig bcast 8
refuses 'missing file' 1 'nowhere.rules' explain -l 4 -r nowhere.rules bcast 8
