#!/usr/bin/env bash
# ompi-sparse overlay against igraph. Debian's python3-igraph serves /usr/bin/python3 only.
for python in python3 /usr/bin/python3; do
    if "$python" -c 'import igraph' 2>/dev/null; then
        exec "$python" "${srcdir:?}/test/tools/overlay_igraph.py" "${BUILD:?}/ompi-sparse"
    fi
done
echo 'no Python has igraph' >&2
exit 77
