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
  settled tree radix=2 rails=1 segment=8
          by the cost model, for the network fabric

steps of rank 1 (node 1)
   1  receive 8 bytes from rank 0 (node 0) into output[0], as #0
   2  wait    for #0
   3  publish 8 bytes to rank 2 from output[0]
   4  end     once all transfers are done

totals of the call
  receives  1 piece of 8 bytes on average, from 1 rank
  publishes 1 piece of 8 bytes on average, to 1 rank
END

"$tool" explain -r site.rules -l 3,2,2 -o circulant --non-commutative allreduce 1k | grep -E 'skipped|because' |
    tr -s ' ' >found
verdict 'each skip once, with its reason' diff - found <<'END'
 skipped site.rules:4: allreduce inter_node * * direct
 because it needs coll_sparse_overlay=mesh, or spread with a link for every pair of nodes
 skipped site.rules:5: allreduce inter_node * * ring
 because the op does not commute
END

says() { verdict "$1" grep -qF -- "$2" < <("$tool" explain "${@:3}"); }
says 'a component' 'The whole call goes to tuned.' -l 4x2 -f global=tuned bcast 8
says 'an absent one' 'because the component is absent' -l 4x2 -f global=han --without han bcast 8
says 'dealt ranks' 'steps of rank 3 (node 0)' -l 3x2 --round-robin barrier -s 3
says 'a loop' 'more times' -l 4x2 -f 'inter_node=tree segment=64k' bcast 4m -s 0 --all-steps
says 'a sample' 'the first of 16384 segments' -l 4x2 -f 'inter_node=tree segment=64k' bcast 1g -s 0
says 'options that a rule fixes' 'settled tree radix=4 rails=1 segment=2k' -l 16x2 \
    -f 'inter_node=tree radix=4 rails=1 segment=2k' bcast 1m
says 'a network' 'for the network cloud' -l 4x2 --network cloud bcast 8
printf 'network cloud\ninclude default\n' >cloud.rules
says "the rules' network" 'for the network cloud' -l 4x2 -r cloud.rules bcast 8
says 'the option wins' 'latency=1ms,overhead=3us,bandwidth=25gbit' -l 4x2 -r cloud.rules \
    --network latency=1ms bcast 8
says 'few peers' 'because it needs coll_sparse_overlay=mesh' -l 16x1 --max-peers 8 \
    -f inter_node=direct bcast 8
says 'enough peers' 'inter_node=direct' -l 16x1 --max-peers 15 -f inter_node=direct bcast 8
says 'relayed data' 'from what has arrived' -l 4x2 alltoallv 8 -s 0
says 'no bytes' 'returns at once' -l 4x2 bcast 0

# Three ranks on each package: the second package's first rank reads for the others.
says 'one cache' 'read    8 bytes from rank 0 ' -l 6 bcast 8 -s 5
says 'two packages' 'read    8 bytes from rank 3 ' -l 6 --topology 'pack:2 core:3 pu:2' bcast 8 -s 5
for collective in allreduce allgather alltoall alltoallv; do
    "$tool" explain -l 1024x128 -t 'pack:2 numa:4 core:16 pu:1' $collective 1m -s 128 >found
    verdict "$collective on large nodes is short" test "$(sed -n '/^totals/=' found)" -lt 150
done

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
refuses 'wrong topology' 2 'not "pack:two"' explain -l 4 --topology pack:two bcast 8
refuses 'huge topology' 2 'up to 4096 processors' explain -l 4 -t 'pack:9999 core:9999 pu:1' bcast 8
refuses 'too few cores' 2 'has 4 cores' explain -l 2,5 --topology 'pack:2 core:2 pu:2' bcast 8
refuses 'wrong peers' 2 '--max-peers takes' explain -l 4 --max-peers 0 bcast 8
refuses 'too few peers' 1 'need at least 11' explain -l 64x1 --max-peers 4 bcast 8
refuses 'wrong grid' 2 'whose product is 8; not "2x3"' explain -l 2x4 --grid 2x3 neighbor_alltoall 8

# On a ring, the leader of the middle node carries its links to both others.
"$tool" explain -l 3x2 -n auto -f 'inter_node=shortest rails=1' --steps 2 neighbor_alltoall 4k >ring
verdict 'a neighbour collective' grep -Eq '^  sends +2 pieces of .* to 2 ranks$' ring
