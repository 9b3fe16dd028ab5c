# What every command-line test shares. Each test runs in a folder of its own, which is also its HOME.
# shellcheck shell=bash disable=SC2154 # bats' `run` sets output, status and stderr
bats_require_minimum_version 1.5.0

TESTS=$(realpath "$BATS_TEST_DIRNAME/..")
NOBODY=65534

setup() {
	WORK=$(mktemp -d -p "$SHARED")
	chmod 777 "$WORK"
	cd "$WORK" || return
	export HOME=$WORK PERF_CONFIG_NOSYSTEM=1 LC_ALL=C.UTF-8
	unset PERF_CONFIG TPROF_CONFIG SUDO_UID SUDO_GID DEBUGINFOD_URLS XDG_CACHE_HOME XDG_RUNTIME_DIR
	STARTED=() UNDO=()
}

teardown() {
	local pid step
	for pid in "${STARTED[@]}"; do
		kill -KILL "$pid" 2>/dev/null && wait "$pid" 2>/dev/null
	done
	for step in "${UNDO[@]}"; do
		eval "$step"
	done
	rm -rf "$WORK"
}

# Runs a command in the background until the test ends. Its pid is then in $PID.
start() {
	"$@" 3>&- &
	PID=$!
	STARTED+=("$PID")
}

undo_later() {
	UNDO=("$1" "${UNDO[@]}")
}

wait_until() {
	local tries
	for ((tries = 0; tries < 600; tries++)); do
		! "$@" || return 0
		sleep 0.05
	done
	echo "gave up waiting for: $*"
	return 1
}

# Of the process that was last started.
has_threads() {
	local tasks=(/proc/"$PID"/task/*)
	[ ${#tasks[@]} -ge "$1" ]
}

# build OUTPUT SOURCE [FLAGS...]
build() {
	"${COMPILER:-gcc}" -O2 -D_GNU_SOURCE -o "$1" "$TESTS/workloads/$2" "${@:3}" -pthread
}

# Puts the usual build of a workload in this folder.
workload() {
	[ -e "$SHARED/$1" ] || build "$SHARED/$1" "$1.c" -g -fomit-frame-pointer
	cp "$SHARED/$1" .
}

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "it needs root"
}

paranoia() {
	cat /proc/sys/kernel/perf_event_paranoid
}

need_sampling() {
	[ "$(id -u)" = 0 ] || [ "$(paranoia)" -le 2 ] || skip "perf_event_paranoid forbids sampling"
}

need_plain_user() {
	[ "$(paranoia)" = 2 ] || skip "perf_event_paranoid is not 2"
}

need_plain_build() {
	! grep -qE '__[at]san_init' "$SHARED/bin/tprof" || skip "the sanitizers need more than this test allows"
}

need_plain_signals() {
	! grep -q __tsan_init "$SHARED/bin/tprof" || skip "ThreadSanitizer changes how signals are handled"
}

need_node_packages() {
	need node
	[ -d "$TESTS/web/node_modules" ] || skip "the npm packages are not installed; run make deps"
	PATH=$PATH:$TESTS/web/node_modules/.bin
}

need_corpus() {
	CORPUS=$TESTS/../../shared/corpus
	[ -d "$CORPUS" ] || skip "the public recordings are not in ../shared/corpus"
}

as_user() {
	if [ "$(id -u)" = 0 ]; then
		setpriv --reuid $NOBODY --regid $NOBODY --clear-groups "$@"
	else
		"$@"
	fi
}

# perf mounts tracefs where it is missing, so root runs it where that does not last.
perf() {
	if [ "$(id -u)" = 0 ]; then
		unshare -m perf "$@"
	else
		command perf "$@"
	fi
}

# fixture NAME [ARGUMENTS...] writes NAME.data.
fixture() {
	python3 -B "$TESTS/cli/fixtures.py" "$@" >"$1.data"
}

contains() {
	[[ $1 == *"$2"* ]] || {
		printf 'expected: %s\n      in: %s\n' "$2" "$1"
		return 1
	}
}

lacks() {
	[[ $1 != *"$2"* ]] || {
		printf 'did not expect: %s\n            in: %s\n' "$2" "$1"
		return 1
	}
}

equals() {
	[ "$1" = "$2" ] || {
		printf 'expected: %s\n     got: %s\n' "$2" "$1"
		return 1
	}
}

# between VALUE LEAST MOST
between() {
	awk -v value="$1" -v least="$2" -v most="$3" 'BEGIN { exit !(value != "" && value + 0 >= least && value + 0 <= most) }' || {
		echo "expected '$1' to be from $2 to $3"
		return 1
	}
}

# fails STATUS MESSAGE COMMAND...: it must end so, with a hint.
fails() {
	run "-$1" --separate-stderr "${@:3}"
	contains "$stderr" "$2"
	contains "$stderr" "hint: "
}

folded() {
	tprof report -q --format folded --weight samples "$@"
}

# share REGEX [REPORT OPTIONS...]: the percentage of samples whose folded stack matches.
share() {
	folded "${@:2}" | PATTERN=$1 awk '{ count = $NF; sub(/ [0-9]+$/, ""); all += count; if ($0 ~ ENVIRON["PATTERN"]) some += count }
		END { if (all) print 100 * some / all }'
}

# query JQ [REPORT OPTIONS...]
query() {
	tprof report -q --format json "${@:2}" | jq -rc "$1"
}

samples() {
	query '[.events[].samples] | add' "$@"
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# start_server SCRIPT: its address is then in $URL, and its log in ./requests.
start_server() {
	start python3 -B "$TESTS/cli/$1" url 2>>requests
	wait_until test -s url
	# shellcheck disable=SC2034 # for the caller
	URL=$(<url)
}

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

start_as_user() {
	if [ "$(id -u)" = 0 ]; then
		start setpriv --reuid $NOBODY --regid $NOBODY --clear-groups "$@"
	else
		start "$@"
	fi
}
