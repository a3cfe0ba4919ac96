# shellcheck shell=bash disable=SC2034,SC2154 # shares variables with `run`
# GROMACS in double precision: a box of water, with particle-mesh Ewald.
packages=gromacs
tolerance=1e-6

gromacs() {
    gmx_d -quiet "$@" >gmx.log 2>&1 || fail "$(cat gmx.log)"
}

prepare() {
    printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spce.itp"' \
        '[ system ]' water '[ molecules ]' >topol.top
    # Twice the side of spc216.gro, so that its copies fit without a clash.
    gromacs solvate -cs spc216.gro -box 3.72412 -o conf.gro -p topol.top
    gromacs grompp -f "$here/water.mdp"
    # Without -reprod, it would balance the load and tune the mesh by the clock.
    program=(gmx_mpi_d mdrun -reprod -npme 0 -pin off)
}

answers() {
    printf '%s\n' Potential Kinetic-En. Temperature Pressure | gromacs energy -dp -xvg none
    awk '{ for (i = 2; i <= NF; i++) print "term" i - 1 "@" $1, $i }' energy.xvg
}
