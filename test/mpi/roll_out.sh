#!/usr/bin/env bash
# A site that has made sparse its default, and whose nodes are not all alike.
# shellcheck source=test/mpi/lib.bash
. "${0%/*}/lib.bash"

unset OMPI_MCA_coll
export OMPI_MCA_coll_sparse_priority=45 OMPI_MCA_coll_sparse_startup_timeout=2
stock_directory=${OMPI_MCA_opal_mca_base_component_path//$BUILD\/.libs/}
stock_directory=${stock_directory//:/}
[[ ! -e $stock_directory/mca_coll_sparse.so ]] || skip # no node could then be without it
version=$(ompi-sparse --version | grep -oE '[0-9]+\.[0-9]+\.[0-9]+')

# `on_node NODE DIRECTORY COMMAND...`: that node looks for the component there.
on_node() {
    local path=$stock_directory:$PWD/$2
    prologue="[[ \$node != node$1 ]] || export OMPI_MCA_opal_mca_base_component_path=$path" "${@:3}"
}

# `stopped PATTERN LAYOUT ...`. Unlike with `refused`, the ranks on both sides of a node may say so.
stopped() {
    local status=0
    limit=20 launch "${@:2}" || status=$?
    # When data is fetched on demand, the PML of a node without sparse may rarely end the job first.
    ! grep -aq 'PML add procs failed' output || limit=20 launch "${@:2}" || status=$?
    ((status != 0 && status != 124 && status != 137)) || complain "the exit status is $status"
    has "^coll:sparse: error: $1"
    lacks '^passed|differ between'
}

# `missing NODE LAYOUT [SETTING...]`. The directory does not exist.
missing() {
    on_node "$1" nowhere stopped "on host node$1 \(rank [0-9]\) the component is missing" \
        "${@:2}" -- "${program:-calls}" "${argument:-every}"
    has "while host node[0-9] \(rank [0-9]\) has $version \(build [0-9a-f]{8}\)"
}

missing_from_a_session() {
    (($(openmpi_major) >= 5)) || skip
    program=sessions argument=1 missing 1 2,1
}

turned_off() {
    prologue="[[ \$node != node1 ]] || export $1" \
        stopped 'on host node1 \(rank 2\) .* turned off' 2,2 -- calls every
}

# `other_build FROM TO PATTERN`: the last node's component has this edit, and other rules as well.
other_build() {
    mkdir other
    LC_ALL=C sed "s/$1/$2/" "$BUILD/.libs/mca_coll_sparse.so" >other/mca_coll_sparse.so
    on_node 2 'other OMPI_MCA_coll_sparse_bcast_global=flat' \
        stopped 'builds differ: ' 2,1,2 -- calls every
    has "host node1 \(rank 2\) has $version "
    has "host node2 \(rank 3\) has $3"
}

opted_out() {
    launch 2,1 trace=1 "$@" -- calls every
    has '^passed'
    lacks '^coll:sparse'
}

on_by_default() {
    job 2,1 -- calls every
    has '^passed'
}

shows_its_version() {
    ompi_info --parsable >output
    has "^mca:coll:sparse:version:\"?component:$version\"?$"
    ompi_info --parsable --param coll sparse >output
    has "coll_sparse_build:value:\"?$version \(build [0-9a-f]{8}\)"
    ompi-sparse-tune --version >output
    has " $version$"
}

# Installs the component and its module file under the test's directory, and forgets the build's.
install_here() {
    make -s -C "$BUILD" install-exec-local install-data-local bindir="$PWD/bin" \
        componentdir="$PWD/lib" modulefilesdir="$PWD/modules" >advice
    unset OMPI_MCA_opal_mca_base_component_path OMPI_MCA_coll_sparse_priority
}

# A node that lacks the prefix must still run stock jobs.
works_with_and_without_prefix() {
    on_by_default
    rm -r lib
    opted_out priority=45
}

printed_path() {
    install_here
    export "$(sed -n 's/^ *export //p' advice)" OMPI_MCA_coll_sparse_priority=45
    works_with_and_without_prefix
}

module_file() {
    [[ -f /usr/share/modules/init/bash ]] || skip
    install_here
    # shellcheck source=/dev/null
    . /usr/share/modules/init/bash
    eval "$(grep '^ *module use ' advice)"
    [[ $LOADEDMODULES == *ompi-coll-sparse/$version && $PATH == "$PWD"/bin:* ]]
    works_with_and_without_prefix
    module unload ompi-coll-sparse
    env >output
    lacks '^OMPI_MCA_(opal_mca_base_component_path|coll_sparse_priority)='
}

check quick "the path that make install prints" printed_path
check quick "the module file" module_file
check usual "on by default" on_by_default
check quick "the version" shows_its_version
check usual "opting out by name" opted_out --mca coll ^sparse
check usual "opting out by priority" with OMPI_MCA_coll_sparse_priority=-1 opted_out
check quick "missing on the last node" missing 2 2,1,2
check usual "missing on the first node" missing 0 2,1,2
check usual "missing on a node, with ranks dealt out in turn" missing 1 3x3 round_robin
check usual "missing, under a launcher that fetches on demand" missing 1 2x2 \
    --mca pmix_base_async_modex 1 --mca pmix_base_collect_data 0
check quick "missing from a session" missing_from_a_session
check usual "turned off on one node" turned_off OMPI_MCA_coll=^sparse
check quick "another version on one node" other_build "$version (build" "${version//[0-9]/9} (build" \
    "${version//[0-9]/9} "
check usual "other sources on one node" other_build '(build [0-9a-f]\{8\})' '(build 00000000)' \
    "$version \(build 00000000\)"
