set -eu
for ticket in single return day week season; do
	echo "unit: pricing $ticket tickets"
	sleep "$1"
done
awk '$1 == "fare" && $2 <= 0 { print "FAIL " FILENAME ": the fare is " $2 ", and must be above 0"; failed = 1 }
	END { if (!failed) print "ok"; exit failed }' stations/*
