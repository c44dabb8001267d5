. ./leap.sh

number=0 status=0
expect() {
    number=$((number + 1))
    if is_leap "$1"; then found=leap; else found=common; fi
    if [ "$found" = "$2" ]; then
        echo "ok $number - $1 is a $2 year"
    else
        echo "not ok $number - $1 is a $2 year"
        status=1
    fi
}

echo 1..4
expect 2023 common
expect 2024 leap
expect 1900 common
expect 2000 leap
exit $status
