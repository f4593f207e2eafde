# Two changes that each pass this can fail it together.
set -eu
echo "lint: no two stations may share a code"
sleep "$1"
awk '$1 == "code" {
	if ($2 in owner) { print "FAIL " FILENAME " has the code " $2 " of " owner[$2]; failed = 1 }
	owner[$2] = FILENAME
} END { if (!failed) print "ok"; exit failed }' stations/*
