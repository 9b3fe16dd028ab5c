#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016 # bats sets stderr; inner shells expand their own words
load helpers
# These measure a real machine, which others may disturb.
export BATS_TEST_RETRIES=2

# scenario NAME FINDING: on each kind of evidence that works here.
scenario() {
	workload load
	run python3 -B "$TESTS/cli/scenarios.py" "$1"
	[ "$status" != 77 ] || skip "$output"
	contains "$output" "procfs: "
	equals "$(grep -v ": $2 (" <<<"$output")" ""
}

# Starts a busy process called `backup` on the CPU that `pin` uses.
disturb() {
	workload load
	ln -s load backup
	start "${PIN[@]}" ./backup cpu 1000000
}

PIN=(taskset -c "$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)")
BUSY=("${PIN[@]}" ./load cpu 400)

verdict() {
	jq -rc "$1" verdict.json
}

@test "a pinned neighbour starves; one on another CPU, or beside a sleeper, does not" {
	scenario neighbour cpu-contention
	scenario neighbour-of-sleeper healthy
	scenario neighbour-elsewhere healthy
}

@test "a neighbour on top of the job's own threads starves; the threads alone do not" {
	scenario neighbour-of-threads cpu-contention
	scenario threads healthy
}

@test "a neighbour of many short children starves; a crowd of them does not" {
	scenario neighbour-of-children cpu-contention
	scenario crowd healthy
	scenario children healthy
}

@test "an ancestor's small quota starves; a whole CPU is the machine's size" {
	scenario quota cpu-quota
	scenario whole-cpu-quota healthy
}

@test "a throttled disk starves; heavy I/O does not" {
	scenario throttled-disk io
	scenario heavy-io healthy
}

@test "a memory limit starves; an ample one does not" {
	scenario memory-limit memory
	scenario ample-memory healthy
}

@test "a stop starves, of tprof too; the job's own stopped child does not" {
	scenario stop paused
	scenario stop-with-tprof paused
	scenario own-stopped-child healthy
}

@test "a healthy command keeps its streams and status, and gets one line" {
	run -3 --separate-stderr tprof health --json verdict.json sh -c 'echo out; exit 3'
	equals "$output" out
	[[ $stderr == "healthy: "* && $stderr != *$'\n'* ]]
	equals "$(verdict '[.schema, .verdict, .exit_status]')" '[1,"healthy",3]'
	fails 127 "command not found" tprof health no-such-program
	fails 125 "cannot create missing/x" tprof health --json missing/x touch ran
	[ ! -e ran ]
}

@test "a starved one exits 75, and the culprit is named on one screen" {
	disturb
	run -75 --separate-stderr tprof health --json verdict.json --trace trace.json "${BUSY[@]}"
	contains "$stderr" "backup (pid $PID)"
	between "$(wc -l <<<"$stderr")" 5 24
	equals "$(verdict '[.exit_status, .causes[0].culprits[0].pid, .stalls[0].comm]')" "[0,$PID,\"load\"]"
	between "$(jq '[.traceEvents[] | select(.ph == "X" and .name == "cpu-contention")] | length' trace.json)" 1 10
	run -75 tprof health --evidence procfs --json verdict.json "${BUSY[@]}"
	equals "$(verdict '.causes[0].culprits[0] | [.comm, .pid]')" "[\"backup\",$PID]"
}

@test "if-failed, mark, --retry, limits and --job" {
	disturb
	run -0 tprof health --on-starved if-failed "${BUSY[@]}"
	run -75 tprof health --on-starved if-failed sh -c '"$@"; exit 4' - "${BUSY[@]}"
	run -4 tprof health --on-starved mark sh -c '"$@"; exit 4' - "${BUSY[@]}"
	run -0 tprof -c health.max-lost=80 health "${BUSY[@]}"
	run -0 tprof health --job backup "${BUSY[@]}"
	run -0 tprof health --job "$PID" --evidence procfs "${BUSY[@]}"
	run -0 tprof health --retry 3 --json verdict.json sh -c '"$@"; kill "$0" 2>/dev/null; true' "$PID" "${BUSY[@]}"
	equals "$(verdict '[.verdict, .attempts]')" '["healthy",2]'
}

@test "abort ends the whole tree, daemons too" {
	disturb
	run -75 tprof health --on-starved abort --max-stall 300ms --json verdict.json \
		sh -c '(setsid sh -c "trap \"\" TERM; echo \$\$ >daemon; exec sleep 600" &); exec "$@" ./load cpu 1000000' - "${PIN[@]}"
	equals "$(verdict .aborted)" true
	run ! kill -0 "$(cat daemon)"
}

@test "an ordinary user gets switch records, and a container gets /proc and an unseen culprit" {
	need_plain_user
	disturb
	run -75 as_user tprof health --json verdict.json "${BUSY[@]}"
	equals "$(verdict '[.evidence, .threads[0].runnable_seconds > 0.1]')" '["switches",true]'
	need_root
	need_plain_build
	workload no_perf
	run -75 unshare -pf --mount-proc ./no_perf tprof health --json verdict.json "${BUSY[@]}"
	equals "$(verdict '[.evidence, .causes[0].culprits[0].comm]')" '["procfs","outside this container"]'
}

@test "counters that show nothing give unknown, with the command's status" {
	need_root
	printf 'cpu  0 0 0 0 0 0 0 0\ncpu0 0 0 0 0 0 0 0 0\n' >zeros
	run -5 unshare -m sh -c 'mount --bind zeros /proc/stat && tprof health --evidence procfs --json verdict.json sh -c "exit 5"'
	equals "$(verdict .verdict)" unknown
}

@test "tracepoints tell what each thread did, who woke it and what it blocked on" {
	need_root
	workload load
	run tprof health --evidence tracepoints --json verdict.json sh -c 'sleep 0.2; exec ./load direct written 3000'
	equals "$(verdict '.threads | map(select(.comm == "load"))[0] | .sleeping_seconds > 0.15 and .running_seconds > 0 and .woken_by > 0')" true
	[ "$(verdict '.threads[0].blocked_seconds > 0.2')" = true ] || skip "this disk is too quick to be seen blocking"
	contains "$(verdict '.threads[0].device')" :
}

@test "guest time is told apart on a host" {
	fixture virtual_machine
	tprof health -i virtual_machine.data --comm vcpu --json verdict.json
	equals "$(verdict '.threads[0] | [.running_seconds, .guest_seconds]')" '[4,3]'
}

@test "a kept recording is judged the same again, and perf reads it" {
	disturb
	for evidence in auto procfs; do
		run -75 tprof health --evidence $evidence -o "$evidence.data" --json live.json "${BUSY[@]}"
		run -75 tprof health -i "$evidence.data" --json verdict.json
		fields='[.evidence, .wall_seconds, .lost_seconds, .causes[0].culprits[0].comm]'
		equals "$(verdict "$fields")" "$(jq -c "$fields" live.json)"
		run -0 tprof health -i "$evidence.data" --max-lost 90
		run -0 tprof health -i "$evidence.data" --on-starved mark
	done
	need_root
	need perf
	contains "$(perf sched latency -i auto.data)" backup
}

@test "perf sched record's files are judged, for the command or a chosen subject" {
	need_root
	need perf
	disturb
	perf sched record -q --no-bpf-event -- "${BUSY[@]}"
	run -75 tprof health -i perf.data --json verdict.json
	equals "$(verdict '.causes[0].culprits[0].comm')" backup
	between "$(verdict '.lost_seconds / .wall_seconds')" 0.35 0.65
	run -75 tprof health -i perf.data --pid "$PID" --json verdict.json
	equals "$(verdict '.causes[0].culprits[0].comm')" load
	run -0 tprof health -i perf.data --comm load,backup
	fails 125 "no such process" tprof health -i perf.data --comm absent
	fixture basic
	run -0 tprof health -i basic.data
	contains "$output" "unknown: the recording has no scheduler events"
}

@test "record notes that its own run was starved" {
	need_sampling
	disturb
	run -0 tprof record "${BUSY[@]}"
	contains "$output" "this run was starved"
}
