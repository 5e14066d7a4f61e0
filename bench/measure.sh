# shellcheck shell=bash
# What the benchmarks share: a scratch folder, and a stopwatch.

export LC_ALL=C
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

gnu_time=$(type -P time) || die 'GNU time is missing: install the package time'

# Usage: time_runs RUNS COMMAND...
# Prints, for each run, its seconds by the clock, its CPU seconds and its peak resident MB. The
# command's output is dropped, and its HOME is empty, so that no cache on disk helps it.
time_runs() {
	local runs=$1 run TIMEFORMAT='%3R %3U %3S'
	shift
	for ((run = 0; run < runs; run++)); do
		{ time HOME=$scratch/user DEBUGINFOD_URLS='' "$gnu_time" -f %M -o "$scratch/peak" \
			"$@" >/dev/null 2>"$scratch/errors"; } 2>"$scratch/time" ||
			die "$* failed: $(cat "$scratch/errors" "$scratch/peak")"
		paste "$scratch/time" "$scratch/peak" |
			awk '{ printf "%.3f %.3f %.0f\n", $1, $2 + $3, $4 / 1024 }'
		rm -rf "$scratch/user"
	done
}

# Usage: measure_wall RUNS COMMAND...
# Prints all three for the run that ended soonest.
measure_wall() {
	time_runs "$@" >"$scratch/runs"
	sort -n "$scratch/runs" | sed -n 1p
}

# Usage: measure RUNS COMMAND...
# Prints the CPU seconds and peak resident MB of the run that took the least CPU.
measure() {
	time_runs "$@" >"$scratch/runs"
	cut -d' ' -f2- "$scratch/runs" | sort -n | sed -n 1p
}

# Usage: ratio A B
ratio() {
	awk -v a="$1" -v b="$2" 'BEGIN { if (b > 0) printf "%.1f", a / b; else printf "-" }'
}

# Usage: wall_time RUNS COMMAND...
# Prints the median of the runs' seconds by the clock.
wall_time() {
	local runs=$1 run TIMEFORMAT=%3R
	shift
	for ((run = 0; run < runs; run++)); do
		{ time "$@" >"$scratch/output"; } 2>&1
	done | sort -n | sed -n "$(((runs + 1) / 2))p"
}
