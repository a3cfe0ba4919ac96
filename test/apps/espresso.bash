# shellcheck shell=bash disable=SC2034,SC2154 # shares variables with `run`
# Quantum ESPRESSO's pw.x: the ground state of silicon, with the plane waves shared among the ranks.
packages='quantum-espresso quantum-espresso-data'
tolerance=1e-7

prepare() {
    cp "$here/silicon.pw" .
    program=(pw.x -ndiag 1 -in silicon.pw)
}

# The energy after each step, since later steps would correct a wrong sum.
answers() {
    grep -q 'JOB DONE' output || fail "$side: pw.x did not finish"
    awk '/total energy +=/ { print "energy@" ++step, $(NF - 1) }' output
}

own_seconds() {
    awk '/^ +(init_run|electrons) +:.*WALL/ { sub(/.*CPU/, ""); sum += $1 } END { print sum }' output
}
