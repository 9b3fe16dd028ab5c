#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2086,SC2119,SC2120 # bats sets stderr; inner shells and flags expand on purpose
load helpers

report() {
	[ -e basic.data ] || fixture basic
	tprof report -q -i basic.data "$@"
}

@test "the flat table" {
	equals "$(report -n)" "cpu-clock: 3 samples, 9 ns of CPU time
Self is the share of a row's own code, without what it calls.

   Self  Samples  Command  Binary  Function
 55.56%        2  app      b       b+0x10
 44.44%        1  app      a       a+0x30"
	contains "$(report --weight samples)" " 66.67%  app      b"
	lacks "$(report --percent-limit 50)" a+0x30
	contains "$(report --header)" "# hostname    : elsewhere"
}

@test "JSON and CSV, with children" {
	equals "$(report --format json | jq -c 'del(.notes)')" '{"schema":1,"events":[{"name":"cpu-clock","samples":3,"period":9,"lost":0,"rows":[{"comm":"app","dso":"b","symbol":"b+0x10","samples":2,"period":5},{"comm":"app","dso":"a","symbol":"a+0x30","samples":1,"period":4}]}]}'
	equals "$(report --format json --children -s dso | jq -c '.events[0].rows[0]')" '{"dso":"a","samples":1,"period":4,"children_samples":3,"children_period":9}'
	equals "$(report --format csv -s cpu,pid)" "event,cpu,pid,samples,period,percent
cpu-clock,0,1,2,5,55.56
cpu-clock,1,1,1,4,44.44"
	report --format csv -o out.csv
	contains "$(cat out.csv)" b+0x10
}

@test "call trees" {
	equals "$(report -g tree | tail -n +4)" '100.00% [truncated]
|- 55.56% a+0x20
|  55.56% b+0x10
`- 44.44% a+0x30'
	contains "$(report -g -s sym)" ' 55.56%  b+0x10
         55.56% a+0x20
         55.56% [truncated]'
	contains "$(report -g graph,caller --children -s sym)" ' 55.56%    0.00%  a+0x20
         55.56% b+0x10'
	contains "$(report -g folded,0,caller,count -s sym)" '2 [truncated];a+0x20;b+0x10'
	contains "$(report -g fractal -s sym)" '100.00% a+0x20'
	lacks "$(report -g tree,50)" a+0x30
}

@test "filters" {
	fixture processes
	period() { query '.events[0].period' -i processes.data "$@"; }
	equals "$(period --comms child)" 500
	equals "$(period --pid 1)" 9
	equals "$(period --tid 2 --dsos c,a)" 300
	equals "$(period --symbols b+0x10)" 5
	equals "$(period --cpu 1)" 4
	equals "$(period --time 0.00000002,0.00000005)" 107
	equals "$(period --time 50%/2)" 600
	contains "$(tprof report -q -i processes.data -c child -s comm)" " 82.10%  child"
	contains "$(tprof report -q -i processes.data -c child -s comm --percentage relative)" "100.00%  child"
}

@test "recursion counts once in a function's total" {
	need_sampling
	workload known
	tprof record -q ./known deep 100 10
	equals "$(query '.events[0] | .samples as $all | .rows[] | select(.symbol == "descend") | .children_samples | . <= $all and . > $all / 2' --children)" true
}

@test "counts by function agree with perf's on perf's file" {
	need_sampling
	need perf
	build known known.c -fno-omit-frame-pointer
	perf record -q --no-bpf-event -g ./known stubs 200
	equals "$(query '.events[0].rows[] | select(.dso == "known" and (.symbol | contains("@") | not)) | "\(.samples) \(.symbol)"' | sort)" \
		"$(perf script -G -F ip,sym,dso | awk '$3 ~ /known\)$/ && $2 !~ /@|unknown/ { print $2 }' | sort | uniq -c | awk '{ print $1, $2 }' | sort)"
}

@test "C++ and Rust names are demangled" {
	need_sampling
	COMPILER=g++ build mangled mangled.cc
	tprof record -q ./mangled
	equals "$(query '[.events[0].rows[:3][].symbol] | sort')" '["demo::work::new","demo::work::old","shapes::Pair<int, char>::spin"]'
	between "$(samples --symbols 'shapes::Pair<int, char>::spin')" 1 100000
}

@test "a stripped binary's frames read as offsets of functions, with a note" {
	need_sampling
	workload known
	offset=$(nm known | awk '$3 == "leaf" { sub(/^0+/, "", $1); print $1 }')
	strip known
	tprof record -q ./known split 150
	equals "$(query '.events[0].rows[0].symbol')" "known+0x$offset"
	run -0 --separate-stderr tprof report
	contains "$stderr" "has no names in known: $PWD/known is stripped"
	contains "$stderr" "hint: install its debug symbols"
}

@test "hostile names stay text" {
	fixture hostile
	for format in table json csv folded; do
		tprof report -i hostile.data --format $format -g >out 2>&1
		run -1 grep -aP '\x1b|\x07' out
		iconv -f utf-8 -t utf-8 out >/dev/null
	done
	tprof script -i hostile.data >out
	run -1 grep -aP '\x1b|\x07' out
	equals "$(folded -i hostile.data | tr -cd ';\n')" ';;'
	equals "$(query '.events[0].rows[0].comm' -i hostile.data)" $'=a;"b",\e[2J\n\xef\xbf\xbd'
	equals "$(tprof report -q -i hostile.data --format csv -s comm | tail -n 1)" 'cpu-clock,"'\''=a;""b"",\x1b[2J\x0a\xff",1,1,100.00'
}

@test "wrong usage is status 2, and never harms the recording" {
	fixture basic
	fails 2 "did you mean --children?" tprof report --childern
	fails 2 "unsupported sort key 'mem'" tprof report -s mem
	fails 2 "table, json" tprof report --format xml
	fails 2 "option -i needs a value" tprof report -i
	fails 2 "is not a range of time" tprof report -i basic.data --time soon
	fails 2 "would destroy the recording" tprof report -i basic.data -o basic.data
	fails 2 "did you mean report?" tprof reprot
	fails 1 "No space left" tprof report -i basic.data -o /dev/full
	contains "$(tprof report -h)" "--percent-limit PERCENT"
	contains "$(tprof help record)" "--call-graph MODE"
}

@test "config gives defaults, as people really save it" {
	printf '\xef\xbb\xbf; mine\r\n\r\n[Report] # here\r\n  Children = ON\r\nsort_order = "dso" ; why\r\n[tui]\r\nreport = off' >.perfconfig
	equals "$(report --format json | jq -c '.events[0].rows[0] | keys')" '["children_period","children_samples","dso","period","samples"]'
	equals "$(report --format json --no-children -s cpu | jq -c '.events[0].rows[0] | keys')" '["cpu","period","samples"]'
	lacks "$(tprof -c report.children=no report -q -i basic.data)" Total
	lacks "$(PERF_CONFIG=/dev/null report)" Total
	printf '[report]\nchildren\n' >.perfconfig
	fails 1 ".perfconfig: line 2: expected =" tprof report -i basic.data
}

@test "long work shows progress on a terminal" {
	need_sampling
	workload known
	tprof record -q -o - ./known split 50 >piped
	need script
	contains "$(script -qec '{ head -c 2000 piped; sleep 0.5; tail -c +2001 piped; } | tprof report --stdio -i -' /dev/null)" "Reading the recording"
}
