# shellcheck shell=bash disable=SC2034,SC2154 # shares variables with `run`
# The example: conjugate gradients. It checks its solution itself.
packages=
tolerance=0.01 # the order of a sum may cost or save an iteration

prepare() {
    program=("$BUILD/examples/conjugate_gradient" 1)
}

answers() {
    sed -n 's/^iterations:/iterations/p' output
}

own_seconds() {
    sed -n 's/^seconds: //p' output
}
