# shellcheck shell=bash disable=SC2034,SC2154 # shares variables with `run`
# PETSc's driven cavity tutorial: Newton's method, with GMRES and multigrid.
# SF_TYPE=neighbor makes its halo exchanges neighbour collectives, in place of point-to-point.
release=${PETSC_RELEASE:-3.18} # Debian 12's; it is part of the packages' names
packages="libpetsc-real$release-dev libpetsc$release-dev-examples pkgconf"
tolerance=1e-8

prepare() {
    local options
    read -ra options < <(pkg-config --cflags --libs PETSc)
    mpicc -O2 -o cavity "/usr/share/petsc/$release/share/petsc/examples/src/snes/tutorials/ex19.c" \
        "${options[@]}" -lm
    program=(./cavity -da_refine 5 -lidvelocity 10 -grashof 100 -pc_type mg -pc_mg_levels 4
        -snes_rtol 1e-10 -snes_monitor -snes_converged_reason
        -snes_view_solution :solution.m:ascii_matlab -sf_type "${SF_TYPE:-basic}" -log_view)
}

own_seconds() { awk '$1 == "SNESSolve" { print $4 + 0 }' output; }

# The solution, and each residual on the way: Newton's method would correct a wrong sum.
# Its Jacobian is by finite differences, which magnify the rounding in the residuals.
answers() {
    grep -q '^Nonlinear solve converged' output || fail 'the solver did not converge'
    awk '/SNES Function norm/ { print "residual@" $1, $NF, 1e-6 }' output
    awk '/^-?[0-9]/ { print "x" n++, $1 }' solution.m
}
