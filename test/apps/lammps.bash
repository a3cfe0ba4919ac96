# shellcheck shell=bash disable=SC2034,SC2154 # shares variables with `run`
# LAMMPS: a molten salt at constant pressure, with long-range forces and load balancing.
packages=lammps
tolerance=1e-8

prepare() {
    cp "$here/salt.lammps" .
    program=(lmp -in salt.lammps)
}

# Every column of the thermodynamic table.
answers() {
    awk '/^Loop time/ { exit }
         columns { for (i = 2; i <= NF; i++) print column[i] "@" $1, $i }
         $1 == "Step" { columns = split($0, column) }' log.lammps
}
