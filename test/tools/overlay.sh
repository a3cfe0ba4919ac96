#!/usr/bin/env bash
# ompi-sparse overlay: known figures, files of edges, and the drawing.
set -u
# shellcheck source=test/tools/tool.bash
. "${srcdir:?}/test/tools/tool.bash"

prints 'the default overlay' overlay --nodes 16 --ranks 4 <<'END'
graph: spread
nodes: 16
links: 120
max_degree: 15
diameter: 1
mean_hops: 1.000
max_relay_load: 0.000
ranks_per_node: 4
rails: 1
connections: 120
most_peers: 4
most_route_hops: 1
END
has() { verdict "$1" grep -qx "$2" <("$tool" overlay "${@:3}"); }
has 'two nodes have rails' 'connections: 8' --nodes 2 --ranks 8
for known in '3 3 12' '4 3 18' '4 4 18' '5 4 20' '6 2 30'; do
    read -r nodes ranks rails <<<"$known"
    has "each rail of ${nodes}x$ranks is a connection" "connections: $rails" -n "$nodes" -r "$ranks"
done
has 'few peers cost hops' 'diameter: 2' --nodes 16 --max-peers 8
has 'and are kept to' 'most_peers: 7' --nodes 16 --max-peers 8
refuses 'too few peers' 1 'need at least 7' overlay --nodes 16 --max-peers 2

prints 'the circulant' overlay --nodes 64 --overlay circulant <<'END'
graph: circulant
nodes: 64
links: 352
max_degree: 11
diameter: 3
mean_hops: 2.143
max_relay_load: 36.000
END
for known in '16 ring_tree 49.167' '1000 ring_tree 324824.293' '1000 mesh 0.000' '1 circulant 0.000'; do
    read -r nodes overlay load <<<"$known"
    verdict "$overlay of $nodes" grep -qx "max_relay_load: $load" \
        <("$tool" overlay --nodes "$nodes" --overlay "$overlay")
done

printf '\xef\xbb\xbf# a path, and an island\r\na b\r\n"b","c"\r\nc;b\r\nb\ta\r\nd d' >own.edges
prints 'a graph beside ours' overlay --edges own.edges --overlay mesh --loads <<'END'
graph: own.edges
nodes: 4
links: 2
max_degree: 2
diameter: 2
mean_hops: 1.333
max_relay_load: 1.000
unreachable_pairs: 3
relay_load[a]: 0.000
relay_load[b]: 1.000
relay_load[c]: 0.000
relay_load[d]: 0.000

graph: mesh
nodes: 4
links: 6
max_degree: 3
diameter: 1
mean_hops: 1.000
max_relay_load: 0.000
relay_load[0]: 0.000
relay_load[1]: 0.000
relay_load[2]: 0.000
relay_load[3]: 0.000
END

refuses 'no graph' 2 'needs --nodes or --edges' overlay
refuses 'no nodes' 2 'from 1 to 65536, not "0"' overlay --nodes 0
refuses 'a wrong overlay' 2 'did you mean "ring_tree"?' overlay --nodes 4 --overlay ringtree
refuses 'a huge mesh' 1 'too many links' overlay --nodes 20000 --overlay mesh
refuses 'too little memory' 1 'need at least' overlay --nodes 1000 --max-memory 1k
refuses 'a missing file' 1 'cannot read the edges file' overlay --edges none
refuses 'no links' 1 'lists no links' overlay --edges /dev/null
refuses 'half a link' 1 ':2:2: expected two nodes' overlay --edges <(printf '0 1\n2\n')
refuses 'a weight' 1 ':1:5: expected the end of the line' overlay --edges <(echo 0 1 2.5)
refuses 'a heading' 1 'start a heading with #' overlay --edges <(printf 'from,to\n0,1\n')
refuses 'too many nodes' 1 'more than 65536 nodes' overlay --edges <(seq 65538 | paste - -)
# Each diamond doubles the paths, and a double holds less than 2^1024.
refuses 'too many paths' 1 'too many shortest paths' overlay --edges <(
    seq 0 3 3100 | awk '{ for (i = 1; i < 3; i++) print $1, $1 + i "\n" $1 + i, $1 + 3 }'
)

if command -v dot >/dev/null; then
    "$tool" overlay --nodes 16 --overlay ring_tree --dot | dot -Tsvg >drawing.svg
    verdict 'the drawing has every link' test "$(grep -c 'class="edge"' drawing.svg)" = 23
    verdict 'the busiest node is darkest' matches \
        "$(grep -A3 '<title>0</title>' drawing.svg)" '' 'fill="#800026"'
    echo 'back\ "quote' >odd.edges
    "$tool" overlay --edges odd.edges --dot | dot -Tsvg >odd.svg
    verdict 'odd names are drawn' grep -q '&quot;quote' odd.svg
else
    echo 'skip the drawing: no Graphviz'
fi
