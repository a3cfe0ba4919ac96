# shellcheck shell=bash disable=SC2034,SC2154 # shares variables with `run`
# User ops, MPI_IN_PLACE and MPI_Ialltoallw through the mpi_f08 module.
packages=gfortran
tolerance=0

prepare() {
    mpifort -O2 -o user_ops "$here/user_ops.f90"
    program=(./user_ops)
}

answers() {
    sed -n 's/^answer //p' output
}
