# Succeeds if the year in $1 is a leap year.
is_leap() {
    [ $(($1 % 4)) -eq 0 ]
}
