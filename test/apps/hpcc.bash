# shellcheck shell=bash disable=SC2034,SC2154 # shares variables with `run`
# HPC Challenge, with Debian's example input scaled down.
packages=hpcc
tolerance=1e-9

prepare() {
    local rows=$((2 - $1 % 2))
    sed -E "s/^[0-9]+( +Ns)/600\1/; s/^[0-9]+( +Ps)/$rows\1/; s/^[0-9]+( +Qs)/$(($1 / rows))\1/" \
        /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
    program=(hpcc)
}

# RandomAccess drops a few updates in a race of its own, under stock too, and allows itself 1%.
# So its verdict counts, and its number of errors is no answer.
answers() {
    grep -qx Success=1 hpccoutf.txt || fail "$side: hpcc does not report success"
    ! grep -E 'FAILED|\(failed\)|^ *[1-9][0-9]* tests completed and failed' hpccoutf.txt >&2 ||
        fail "$side: one of hpcc's checks failed"
    grep -E '^(HPL_[ABRX]norm.|PTRANS_residual|MPIFFT_(N|maxErr))=' hpccoutf.txt | tr '=' ' '
}
