# shellcheck shell=bash disable=SC2034,SC2154 # shares variables with `run`
# FFTW's MPI transforms.
packages='libfftw3-dev libfftw3-mpi-dev'
tolerance=1e-9

prepare() {
    mpicc -O2 -o transforms "$here/transforms.c" -lfftw3_mpi -lfftw3 -lm
    program=(./transforms)
}

answers() {
    sed -n 's/^answer //p' output
}

own_seconds() {
    sed -n 's/^seconds: //p' output
}
