# shellcheck shell=bash
# What the project needs from Debian, and how to get it.

# By purpose. A suite of tests has the entry of its name.
declare -A debian_packages=(
    [build]='gcc libc6-dev make autoconf automake libtool pkgconf
             openmpi-bin libopenmpi-dev libhwloc-dev libpmix-dev xz-utils'
    [cluster]='iproute2 hostname'
    [unit]=''
    [model]='spin'
    [engine]='iproute2 hostname'
    [tools]='iproute2 hostname python3 python3-igraph graphviz'
    [mpi]='iproute2 hostname gfortran python3 environment-modules'
    [lint]='clang-format clang-tidy shellcheck flake8 mypy libfftw3-dev libfftw3-mpi-dev'
    [chroot]='debootstrap'
    [install]='git dpkg-dev build-essential debhelper'
)
# On Debian 14, Slurm has no plugin for PMIx, and Open MPI has coll/ucc. UCC finds its own plugins
# only by the links in its development package.
if grep -qsx VERSION_CODENAME=forky /etc/os-release; then
    debian_packages[mpi]+=' libucc-dev'
else
    debian_packages[mpi]+=' slurmctld slurmd slurm-client munge'
fi

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages PURPOSE...: installs those that are missing, and says which.
install_packages() {
    local purpose package missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian: assuming that the tools for \"$*\" are installed."
        return
    fi
    for purpose; do
        for package in ${debian_packages[$purpose]-}; do
            [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ||
                " ${missing[*]} " == *" $package "* ]] || missing+=("$package")
        done
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing Debian packages: ${missing[*]}"
    # One unreachable source need not matter; if it does, the installation says so.
    as_root apt-get -qq update || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints "URI RELEASE" of the Debian mirror in apt's sources, or nothing on another system.
debian_mirror() (
    # shellcheck source=/dev/null
    . /etc/os-release
    [[ $ID == debian ]] || return 0
    # shellcheck disable=SC2016 # apt's own variables
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' \
        "Release: ${VERSION_CODENAME-}" 'Component: main' | sed -n 1p
)
