#!/usr/bin/env bash
# ompi-sparse convert.
set -u
# shellcheck source=test/tools/tool.bash
. "${srcdir:?}/test/tools/tool.bash"
samples=$srcdir/test/fuzz/seeds/han

cat >converted.rules <<'END'
# collective    level       size    bytes       choice [option=value ...]
allreduce       global      1-7     0-1023      tuned
allreduce       global      1-7     1k-         hierarchical pipeline=off
allreduce       global      8-      *           hierarchical order=fixed
allreduce       intra_node  1-      0-65535     sm
allreduce       intra_node  1-      64k-        basic
neighbor_alltoall inter_node  1-      *           libnbc
include default
END
prints "han's format" convert "$samples/names.rules" <converted.rules
cp converted.rules again.rules
prints 'converting again changes nothing' convert again.rules <converted.rules
refuses "tuned's format" 1 coll_tuned_dynamic_rules_filename convert "$samples/tuned.rules"
