# shellcheck shell=bash disable=SC2034,SC2154 # shares variables with `run`
# mpi4py's own tests of collectives, from the source package of the installed python3-mpi4py.
packages='python3-mpi4py python3-numpy'
tolerance=0

# apt gets a state of its own, so this needs no root and leaves the system's sources alone.
fetch_tests() (
    local version=$1 destination=$2 downloads=$work/mpi4py-source apt
    mkdir -p "$downloads"/{lists/partial,parts} "${destination%/*}"
    cd "$downloads" || return
    echo "deb-src $(debian_mirror) main" >sources.list
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list"
        -o "Dir::Etc::SourceParts=$PWD/parts" -o "Dir::State::Lists=$PWD/lists"
        -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" source --download-only --only-source "mpi4py=$version" >/dev/null
    tar -xf mpi4py_*.orig.tar.?z --strip-components 1 --no-same-owner
    mv test "$destination"
)

prepare() {
    local version tests
    version=$(dpkg-query -W -f '${source:Version}' python3-mpi4py)
    tests=${XDG_CACHE_HOME:-$HOME/.cache}/ompi-coll-sparse/mpi4py-$version-tests
    [[ -d $tests ]] || fetch_tests "$version" "$tests"
    # A failing test must not stop the job: whether it fails under stock too is an answer.
    # shellcheck disable=SC2016 # for the ranks' shell
    program=(sh -c '"$@" 2>"tests.$OMPI_COMM_WORLD_RANK"; [ $? -le 1 ]' -
        /usr/bin/python3 "$tests/runtests.py" --verbose --no-builddir --include test_cco_)
    # NumPy's arrays add long double and complex, but take too long on many ranks.
    (($1 <= 2)) || program+=(--no-numpy)
}

# The verdict on each test, on each rank.
answers() {
    local log
    for log in tests.*; do
        grep -q '^Ran [1-9]' "$log" || fail "$side: the tests stopped: $(tail "$log")"
        sed -En "s/^(FAIL|ERROR): /$side, rank ${log#*.}: &/p" "$log" | sed -n 1,5p >&2
        sed -En "s/^ *test\w* \(([^)]*)\).* \.\.\. (\w+).*/\1@${log#*.} \2/p" "$log"
    done
}
