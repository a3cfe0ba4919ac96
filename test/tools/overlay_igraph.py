"""Compares every figure of `ompi-sparse overlay` with igraph's. Argument: the tool."""
import random
import subprocess
import sys

import igraph

# The tool prints three decimals.
TOLERANCE = 0.00051


def overlay(name, nodes):
    """Built from the overlays' definitions, not from the tool's code."""
    if name == "mesh":
        return igraph.Graph.Full(nodes)
    if name == "circulant":
        skips = [1 << k for k in range(nodes.bit_length()) if 1 << k < nodes]
        links = [(r, (r + skip) % nodes) for r in range(nodes) for skip in skips]
    else:
        links = [(r, to) for r in range(nodes) for to in ((r + 1) % nodes, r & (r - 1))]
    return igraph.Graph(nodes, links).simplify()


def figures(graph):
    sizes = graph.connected_components().sizes()
    pairs = [n * (n - 1) // 2 for n in [graph.vcount()] + sizes]
    loads = graph.betweenness()
    expected = {
        "nodes": graph.vcount(),
        "links": graph.ecount(),
        "max_degree": graph.maxdegree(),
        "diameter": graph.diameter(),
        "mean_hops": graph.average_path_length() if graph.ecount() else 0,
        "max_relay_load": max(loads),
        **{f"relay_load[{node}]": load for node, load in enumerate(loads)},
    }
    if len(sizes) > 1:
        expected["unreachable_pairs"] = pairs[0] - sum(pairs[1:])
    return expected


def compare(graph, arguments, edges=""):
    expected = figures(graph)
    # One source at a time; batches that end inside a word of bits; and all sources at once.
    for memory in (30 * graph.vcount(), 1500 * graph.vcount(), "1g"):
        command = [sys.argv[1], "overlay", "--loads", f"--max-memory={memory}", *arguments]
        lines = subprocess.check_output(command, input=edges, text=True).splitlines()
        found = dict(line.split(": ") for line in lines[1:])
        assert found.keys() == expected.keys(), command
        for key, value in expected.items():
            assert abs(float(found[key]) - value) <= TOLERANCE, (command, key, found[key], value)


def compare_as_file(graph):
    # A loop names a node that has no link.
    links = graph.get_edgelist() + [(node, node) for node in range(graph.vcount())]
    random.shuffle(links)
    compare(graph.simplify(), ["--edges", "/dev/stdin"], "".join(f"{a} {b}\n" for a, b in links))


def main():
    random.seed(1)  # igraph draws from it too
    for name in ("circulant", "ring_tree", "mesh"):
        for nodes in (*range(1, 20), 63, 64, 65, 129, 200 if name == "mesh" else 1000):
            compare(overlay(name, nodes), ["--overlay", name, "--nodes", str(nodes)])
        print(f"ok {name}")
    families = {
        "sparse": lambda n: igraph.Graph.Erdos_Renyi(n, m=random.randint(n // 2, 2 * n)),
        "dense": lambda n: igraph.Graph.Erdos_Renyi(n, p=random.random()),
        "scale-free": lambda n: igraph.Graph.Barabasi(n, random.randint(1, 3)),
        "small-world": lambda n: igraph.Graph.Watts_Strogatz(1, n, 2, 0.05),
        "grid": lambda n: igraph.Graph.Lattice([n // 5, random.randint(1, 9)], circular=False),
    }
    for name, make in families.items():
        for _ in range(10):
            compare_as_file(make(random.randint(5, 200)))
        print(f"ok {name} graphs")


if __name__ == "__main__":
    main()
