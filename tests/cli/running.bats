#!/usr/bin/env bats
# Programs that are already running: names, monitors, and the doctor.
# shellcheck disable=SC2154,SC2016 # bats' `run` sets stderr, and the scripts expand their own variables
load helpers
# These measure a real machine, which others may disturb.
export BATS_TEST_RETRIES=2

start_monitor() {
	export XDG_RUNTIME_DIR=$WORK
	undo_later "tprof monitor stop $1 2>/dev/null || true"
	tprof monitor start "$@"
}

@test "--name finds a long name, and lists near ones" {
	need_sampling
	build a-program-with-a-long-name known.c
	start ./a-program-with-a-long-name split 20000
	wait_until tprof record -q --name a-program-with-a-long-name sleep 0.2
	equals "$(query '[.events[0].rows[].pid]' --sort pid)" "[$PID]"
	fails 125 'near: a-program-with-a-long-name' tprof record --name with-a-long true
}

@test "--thread-names includes threads that start later" {
	need_sampling
	workload known
	tprof record -q --thread-names 'sec*' ./known threads 100
	equals "$(query '[.events[0].rows[].comm]' --sort comm)" '["second"]'
}

@test "a monitor keeps only its last seconds, with names, and carries on" {
	need_sampling
	workload known
	start ./known split 30000
	start_monitor hot -p "$PID" --keep 500ms
	sleep 1.6
	for _ in 1 2; do
		tprof monitor capture hot
		between "$(samples)" 50 950
		between "$(share '_start;.*main;split')" 95 100
	done
	contains "$(tprof monitor list)" "hot keeps the last 500 ms of pid $PID"
	fails 1 'running already' tprof monitor start hot -p "$PID"
	tprof monitor stop hot
	equals "$(tprof monitor list)" ''
}

@test "a monitor forgets processes that have ended, but not those that go on" {
	need_sampling
	workload known
	start sh -c 'until [ -e go ]; do sleep 0.02; done; ./known split 30000 & echo $! >child; for _ in $(seq 1500); do /bin/true; done; touch done; wait'
	start_monitor busy -p "$PID" --keep 300ms
	touch go
	wait_until test -e 'done'
	undo_later "kill $(<child)"
	sleep 0.8
	tprof monitor capture busy
	between "$(stat -c %s perf.data)" 1 500000
	between "$(share 'known;_start;.*main;split')" 95 100
}

@test "a dead monitor blocks nothing, and only the owner reaches a living one" {
	need_sampling
	start sleep 100
	start_monitor quiet -p "$PID"
	equals "$(stat -c %a "tprof-monitors-$(id -u)")" 700
	kill -KILL "$(tprof monitor list | sed 's/.*(pid //; s/)//')"
	wait_until tprof monitor start quiet -p "$PID"
	fails 1 'does not exist' tprof monitor start other -p 4194000
}

@test "doctor gives record's reasons, and changes nothing" {
	need_plain_user
	workload no_perf
	run -0 as_user tprof doctor --format json
	equals "$(jq -c '[.checks[] | select(.check | IN("sampling", "whole-cpus")).status]' <<<"$output")" '["ok","limited"]'
	run -1 ./no_perf tprof doctor
	contains "$output" 'seccomp filter'
	[ ! -e .debug ]
	printf '[core]\nthreads = many\n' >.perfconfig
	run -1 tprof doctor --problems
	contains "$output" core.threads
}

@test "doctor names the flag that a binary lacks" {
	build full known.c -g
	build bare known.c -s -fno-asynchronous-unwind-tables -Wl,--build-id=none
	lacks "$(tprof doctor --problems full)" full
	output=$(tprof doctor bare || true)
	for flag in -Wl,--build-id 'without -s' 'with -g' -fasynchronous-unwind-tables; do
		contains "$output" "$flag"
	done
}
