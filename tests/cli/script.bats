#!/usr/bin/env bats
# shellcheck disable=SC2154
load helpers

@test "its layout is perf's, for each choice of fields" {
	need_sampling
	need perf
	build known known.c -O0 -fno-omit-frame-pointer
	for stacks in -g ''; do
		perf record -q --no-bpf-event -e cpu-clock:u --sample-cpu $stacks ./known split 50
		for flags in '' -G '-F comm,pid,tid,time' '-F +pid' '-F -dso,-period' '-F tid,cpu,event,ip,sym' '-F ip,dso -G' --ns; do
			# shellcheck disable=SC2086 # several flags
			equals "$(tprof script $flags --max-stack 4 --symbols leaf)" "$(perf script $flags --max-stack 4 --symbols leaf)"
		done
	done
}

@test "a real consumer, stackvis, gets the same stacks as report" {
	need_sampling
	need_node_packages
	workload known
	tprof record -q -e cpu-clock:u ./known split 100
	equals "$(tprof script | stackvis perf collapsed | sed -E 's/[^,]*`//g; s/\+0x[0-9a-f]+//g; s/,/;/g' |
		awk '/;leaf / { all[$1] += $2 } END { for (stack in all) print "known;" stack, all[stack] }' | sort)" "$(folded | grep ';leaf ')"
}

@test "samples come in time order, with report's filters" {
	fixture processes
	equals "$(tprof script -i processes.data -F period | xargs)" "2 4 3 100 200 300"
	equals "$(tprof script -i processes.data -F period -c app --dsos a | xargs)" "4 100"
	fails 2 "option -F: 'brstack'" tprof script -F brstack
}

@test "JSON is one object a line" {
	fixture basic
	equals "$(tprof script -i basic.data --format json | head -n 1)" '{"schema":1,"comm":"app","pid":1,"tid":1,"cpu":0,"time":10,"event":"cpu-clock","period":2,"ip":"0x2000010","stack":[{"address":"0x10","symbol":"b+0x10","dso":"/absent/b"},{"address":"0x21","symbol":"a+0x20","dso":"/absent/a"}]}'
}

@test "it streams from a pipe, and ends quietly when its reader does" {
	need_sampling
	workload known
	mkfifo pipe
	start ./known split 600000
	start tprof record -q -o pipe -p "$PID"
	run -0 --separate-stderr bash -c 'set -o pipefail; tprof script -i - <pipe | head -n 3'
	contains "$output" known
	equals "$stderr" ""
}
