# Reads objdump's listing of the simulator for aarch64, and counts the formulas that compute with NEON.
# It fails if any formula does float arithmetic one lane at a time, or if fewer than 85% use NEON.

/>:$/ {
    is_formula = /lanes::vector::best::baseline/
    formulas += is_formula
    has_vectors = 0
    next
}
!is_formula || $2 ~ /^(mov|dup|ld|st)/ { next }
/v[0-9]+\.(16b|8h|4s|2d)/ && !has_vectors { has_vectors = 1; vectorised++ }
$2 ~ /^f(add|sub|mul|div|madd|sqrt)$/ && $3 ~ /^[sd][0-9]/ { scalar++ }

END {
    printf "%d of %d formulas compute with NEON; %d instructions of float arithmetic are scalar\n", vectorised, formulas, scalar
    exit !formulas || scalar || vectorised < 0.85 * formulas
}
