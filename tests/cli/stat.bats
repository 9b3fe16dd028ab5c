#!/usr/bin/env bats
# `tprof stat`.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # bats' `run` sets stderr, and the commands expand their own variables
load helpers
# These measure a real machine, which others may disturb.
export BATS_TEST_RETRIES=2

REVISION=(--lnt-run llvm_project_revision=7)

# metric NAME JQ, of the last command in out.json.
metric() {
	jq -rc --arg name "$1" ".commands[-1].metrics[] | select(.name == \$name) | $2" out.json
}

stat_json() {
	tprof stat --format json -o out.json "$@"
}

@test "the command keeps its streams and its status" {
	run -7 --separate-stderr tprof stat sh -c 'echo out; exit 7'
	equals "$output" out
	contains "$stderr" peak-memory
	fails 127 no-such-program tprof stat no-such-program
	fails 125 nonsense tprof stat -e nonsense true
}

@test "counts agree with perf's, in perf's layout" {
	need perf
	need_sampling
	touch_pages=(dd if=/dev/zero of=/dev/null bs=40M count=1 status=none)
	perf stat -x, -o theirs -e page-faults "${touch_pages[@]}"
	tprof stat -x, -o ours -e page-faults "${touch_pages[@]}"
	IFS=, read -r count _ name _ < <(grep page-faults theirs)
	between "$(cut -d, -f1 ours)" $((count * 99 / 100 - 3)) $((count * 101 / 100 + 3))
	equals "$(cut -d, -f3,5 ours)" "$name,100.00"
	equals "$(awk -F, '{ print NF }' ours)" 7
}

@test "the usual metrics, none of them an invented zero" {
	workload known
	stat_json ./known split 100
	between "$(metric task-clock .mean)" 99 400
	between "$(metric peak-memory .mean)" 300000 300000000
	for name in branch-misses stalled-cycles-frontend branches cycles instructions; do
		equals "$(metric $name '.status == "counted" or (.samples == [] and .mean == null)')" true
	done
}

@test "an ordinary user gets true context switches, and no false migrations" {
	need_plain_user
	as_user tprof stat --format json -o out.json sh -c 'for i in 1 2 3 4 5; do sleep 0.01; done'
	between "$(metric context-switches .mean)" 5 1000
	equals "$(metric cpu-migrations .status)" 'not permitted'
	equals "$(metric page-faults .user_only)" true
	fails 125 perf_event_paranoid as_user tprof stat -a true
}

@test "groups, tool events, running processes and intervals" {
	need_sampling
	workload known
	stat_json -e '{task-clock,faults},duration_time,minor-faults' true
	equals "$(jq -r '[.commands[0].metrics[:4][] | select(.mean > 0).name] | join(" ")' out.json)" 'task-clock faults duration_time minor-faults'
	start ./known split 20000
	tprof stat -p "$PID" -e task-clock -I 100 -x ';' -o out sleep 0.35
	between "$(wc -l <out)" 3 9
	between "$(sed -n 2p out | cut -d';' -f2)" 5 200
}

@test "warm-ups do not count, and a failure stops the series" {
	stat_json -r 3 --warmup 2 --retry 0 sh -c 'echo >>runs'
	equals "$(wc -l <runs) $(metric seconds-elapsed '.samples | length')" '5 3'
	run -9 stat_json -r 5 --retry 0 sh -c 'echo >>tries; [ "$(wc -l <tries)" -lt 3 ] || exit 9'
	equals "$(wc -l <tries) $(jq -c '.commands[0] | [.runs, .exit_status]' out.json)" '3 [2,9]'
}

@test "a starved repeat is run again, a bounded number of times" {
	workload load
	start taskset -c 0 ./load cpu 100000 3
	run -0 taskset -c 0 tprof stat -r 2 --retry 1 --format json -o out.json ./load cpu 150
	equals "$(jq -c '.commands[0] | [.runs, .reruns, .starved_runs]' out.json)" '[2,2,2]'
	contains "$output" 'run again'
}

@test "commands are interleaved, and only a real rise trips the gate" {
	stat_json -r 3 --retry 0 --compare 'printf a >>order' 'printf b >>order'
	equals "$(<order)" abbaab
	run -3 stat_json --fail-above 20 --compare 'sleep 0.01' 'sleep 0.06'
	equals "$(metric seconds-elapsed .versus_first.real)" true
	stat_json --fail-above 2000 --compare 'sleep 0.01' 'sleep 0.06'
	fails 125 'nothing to compare' tprof stat --fail-above 5 true
}

@test "a saved baseline, however an editor left it" {
	stat_json -r 10 sleep 0.01
	(printf '\xef\xbb\xbf' && sed 's/$/\r/' out.json) >base.json
	run -3 tprof stat --baseline base.json --fail-above 20 sleep 0.06
	contains "$output" higher
	echo '{' >base.json
	fails 125 'not valid JSON' tprof stat --baseline base.json true
}

@test "a command's name stays text in CSV" {
	tprof stat --format csv -o out.csv -r 2 --compare '=1 2>&-; : "a,b"' true
	equals "$(python3 -c 'import csv; print({len(row) for row in csv.reader(open("out.csv"))})')" '{14}'
	lacks "$(cut -c-2 out.csv)" '"='
}

@test "LNT accepts a report of several tests by either route" {
	start_server lnt_server.py
	tprof stat -r 3 --format lnt -o report.json "${REVISION[@]}" --lnt-test 'a&b=c' true
	run -0 tprof stat -r 3 --format lnt -o report.json --append --lnt-test second --lnt-url "$URL/db_default/v4/link/submitRun" true
	contains "$output" http://lnt.test/1
	equals "$(jq -c '[.tests[] | .name, (.["task-clock"] | length)]' accepted.json)" '["a&b=c",3,"second",3]'
	export LNT_AUTH_TOKEN=secret
	run -0 tprof stat "${REVISION[@]}" --lnt-merge append --lnt-url "$URL/api/db_default/v4/link/runs" true
	contains "$output" http://lnt.test/2
}

@test "a refused report is kept, and can be sent later" {
	start_server lnt_server.py
	api=$URL/api/db_default/v4/link/runs
	fails 125 LNT_AUTH_TOKEN tprof stat "${REVISION[@]}" --lnt-url "$api" true
	export LNT_AUTH_TOKEN=secret
	tprof stat --lnt-send lnt-report-*.json --lnt-url "$api"
	fails 125 'duplicate submission' tprof stat --lnt-send lnt-report-*.json --lnt-url "$api"
	fails 125 'no LNT reply' tprof stat --lnt-send lnt-report-*.json --lnt-url "$URL/other"
	fails 125 'unknown metric execution_time' tprof stat "${REVISION[@]}" --lnt-metric seconds-elapsed=execution_time --lnt-url "$api" true
}

@test "a failed command, or a report without a revision, reaches no server" {
	start_server lnt_server.py
	run -1 tprof stat "${REVISION[@]}" --lnt-url "$URL/db_default/v4/link/submitRun" false
	fails 125 revision tprof stat --format lnt touch ran
	[ ! -e ran ] && [ ! -s requests ]
}
