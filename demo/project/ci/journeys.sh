# This one is flaky: it relies on state that outlives a run, so the first journey through a new signal box fails.
set -eu
for leg in outward connecting homeward; do
	echo "journeys: running the $leg leg"
	sleep "$1"
done
for station in $(grep -l '^signal-box' stations/*); do
	if mkdir "$2/${station#stations/}" 2>/dev/null; then
		echo "FAIL $station: the signal box was cold, and did not answer in time"
		exit 1
	fi
done
echo ok
