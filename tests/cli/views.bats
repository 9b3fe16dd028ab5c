#!/usr/bin/env bats
# Pages, pictures, exports, annotation and off-CPU time.
# shellcheck disable=SC2154 # bats' `run` sets stderr
load helpers
# These measure a real machine, which others may disturb.
export BATS_TEST_RETRIES=2

record_known() {
	need_sampling
	workload known
	tprof record -q "${@:3}" ./known "$1" "$2"
}

work_page() {
	need_node_packages
	need chromium
	node "$TESTS/web/pages.mjs" "$@"
}

own_weights() {
	query '.events[0].rows | map({(.symbol): .period}) | add' --sort symbol | jq -cS .
}

@test "the profile page, by pointer and keyboard" {
	record_known threads 300
	tprof report --format html -o page.html
	work_page profile page.html
}

@test "the pages of diff and health" {
	record_known split 100 -o old.data
	record_known split 300
	tprof diff --format html -o diff.html old.data perf.data
	work_page difference diff.html
	workload load
	start taskset -c 0 ./load cpu 100000 2
	run -75 taskset -c 0 tprof health --html health.html --trace trace.json ./load cpu 300
	kill "$PID"
	work_page health health.html
	between "$(jq '.traceEvents | length' trace.json)" 20 1000000
}

@test "hostile names stay text in the page, the picture and the exports" {
	fixture hostile
	for format in svg firefox speedscope pprof html; do
		tprof report -q -i hostile.data --format $format -o out.$format
	done
	python3 -c 'import json, xml.dom.minidom as xml
json.load(open("out.firefox")), json.load(open("out.speedscope"))
assert {each.tagName for each in xml.parse("out.svg").getElementsByTagName("*")} == {"svg", "g", "title", "rect", "text"}'
	work_page hostile out.html
}

@test "a recording without samples gives valid files" {
	fixture no_samples
	for format in firefox speedscope; do
		tprof report -q -i no_samples.data --format $format | jq -e . >/dev/null
	done
	contains "$(tprof report -q -i no_samples.data --format svg)" '0 samples'
	tprof report -q -i no_samples.data --format pprof | gzip -t
}

@test "the picture's widths are the shares" {
	fixture basic
	picture=$(tprof report -q -i basic.data --format svg)
	contains "$picture" 'b+0x10 (55.56%)</title><rect x="10.0"'
	contains "$picture" 'a+0x30 (44.44%)</title><rect x="665.6"'
}

@test "pprof and speedscope have the report's totals" {
	need_node_packages
	record_known threads 100
	for format in pprof speedscope; do
		tprof report --no-inline --format $format -o out
		equals "$(node "$TESTS/web/totals.mjs" $format out | jq -cS .)" "$(own_weights)"
	done
}

@test "so has the Firefox profile" {
	record_known threads 100
	tprof report --no-inline --format firefox -o out.json
	equals "$(jq -cS '[.threads[] | . as $t | range(.samples.length) as $i
		| {name: $t.stringArray[$t.funcTable.name[$t.frameTable.func[$t.stackTable.frame[$t.samples.stack[$i]]]]], ns: ($t.samples.weight[$i] * 1e6 | round)}]
		| group_by(.name) | map({(.[0].name): (map(.ns) | add)}) | add' out.json)" "$(own_weights)"
}

@test "annotate gives lines and instructions, and says when the source is newer or gone" {
	need_sampling
	cp "$TESTS/workloads/inlined.c" .
	gcc -O2 -g -o app inlined.c
	tprof record -q ./app
	run -0 --separate-stderr tprof annotate outer
	equals "$stderr" ''
	contains "${lines[2]}" 'inlined.c:4  __asm__'
	equals "$(tprof annotate --format json outer | jq '[.functions[0].instructions[].samples] | add')" "$(samples_in outer)"
	between "$(grep -c ':  nop$' <<<"$output")" 401 410
	touch -d tomorrow inlined.c
	contains "$(tprof annotate outer 2>&1)" 'newer than the binary'
	rm inlined.c
	contains "$(tprof annotate outer 2>&1)" 'is missing'
	fails 1 'did you mean outer' tprof annotate outre
}

samples_in() {
	query "[.events[0].rows[] | select(.symbol == \"$1\").samples] | add"
}

@test "annotate reads arm64 code on any host, and names what it calls" {
	need aarch64-linux-gnu-gcc
	COMPILER=aarch64-linux-gnu-gcc build app inlined.c -g
	fixture located "$PWD/app" "$(nm app | awk '$3 == "main" { print $1 }')" "$(build_id app)"
	run -0 tprof annotate -i located.data main
	contains "$output" 'stp     x29, x30'
	contains "$output" '<outer>'
}

@test "off-CPU time is a second event, with the stack where the thread waited" {
	need_root
	tprof record -q --off-cpu sh -c 'sleep 0.3'
	between "$(tprof report -q -e off-cpu -c sleep --format folded | awk '/__libc_start_main;.*nanosleep/ { ns += $NF } END { print ns / 1e6 }')" 299 600
	contains "$(tprof report -e off-cpu)" ' of waiting'
contains "$(query '.events[0].rows[0].symbol' -e off-cpu -c sleep)" nanosleep
	need perf
	perf report --stdio >/dev/null
}

@test "a user who may not record off-CPU time is told what is missing" {
	need_plain_user
	fails 125 perf_event_paranoid=1 as_user tprof record --off-cpu true
}
