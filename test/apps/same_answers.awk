# awk -v tolerance=T -f same_answers.awk EXPECTED FOUND
#
# Compares two files of "name value" lines, prints the first few differences, and fails on any.
# A third field is a tolerance for that line alone.

function abs(x) { return x < 0 ? -x : x }

function is_number(text) { return text ~ /^[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?$/ }

function agree(a, b, tolerance) {
    if (tolerance == 0 || !is_number(a) || !is_number(b))
        return a "" == b ""
    return abs(a - b) <= tolerance * (abs(a) > 1 ? abs(a) : 1)
}

function differ(message) { if (++differences <= 10) print message }

NR == FNR { name[FNR] = $1; value[FNR] = $2; expected = FNR; next }

$1 != name[FNR] || !agree(value[FNR], $2, NF > 2 ? $3 : tolerance) {
    differ("expected " name[FNR] " " value[FNR] ", found " $0)
}

END {
    if (NR != 2 * expected)
        differ("expected " expected " answers, found " NR - expected)
    exit differences > 0
}
