#!/usr/bin/env bats
# Every kind of perf.data, and bad input.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; jq and inner shells expand their own words
load helpers

BASIC='app;[truncated];a+0x20;b+0x10 5
app;[truncated];a+0x30 4'

stacks() {
	tprof report -q --format folded -i "$1.data" "${@:2}"
}

@test "all public recordings have their known totals" {
	need_corpus
	for file in "$CORPUS"/*.data; do
		name=$(basename "$file")
		tprof report -q -i "$file" --format json -s dso >report.json
		equals "$name $(jq -r '.events[] | select(.samples > 0) | "\(.samples) \(.period)"' report.json | sort)" \
			"$name $(awk -v name="$name" '$1 == name { print $3, $4 }' FS='\t' "$CORPUS/events.tsv" | sort)"
		jq -r --arg name "$name" '[.events[].rows[]] | group_by(.dso)[] | [$name, .[0].dso, (map(.samples) | add)] | @tsv' report.json >>objects
		equals "$(tprof script -G -F time,period -i "$file" 2>/dev/null | wc -l)" "$(jq '[.events[].samples] | add' report.json)"
	done
	equals "$(tail -n +2 "$CORPUS/objects.tsv" | sort | comm -23 - <(sort objects))" ""
}

@test "no public recording gets a name from this machine" {
	need_corpus
	for file in "$CORPUS"/*.data; do
		equals "$(query '.events[].rows[] | select(.dso as $dso | .symbol | startswith($dso) | not) | select(.dso != "[bpf]")' --children -i "$file")" ""
	done
}

@test "other recorders' tracepoints decode from the formats in the file" {
	need_corpus
	contains "$(tprof script -i "$CORPUS/simpleperf-sched-stat-runtime.data" | head -n 1)" "runtime="
	contains "$(query '[.notes[].kind]' -i "$CORPUS/quipper-intel-pt-4.14.data")" not-decoded
}

@test "either byte order, either container, any size of attribute" {
	for order in little big; do
		for shape in 'file 72' 'file32 112' 'pipe 80' 'file 144' 'pipe 256'; do
			# shellcheck disable=SC2086 # two arguments
			fixture layout $order $shape
			equals "$(stacks layout)" "$BASIC"
			equals "$(query '.events[0].name' -i layout.data)" cpu-clock
			contains "$(tprof report --header-only -i layout.data)" elsewhere
		done
		fixture ancient $order
		equals "$(stacks ancient)" "$BASIC"
	done
}

@test "records straddle both kinds of compressed record" {
	need zstd
	for kind in 81 83; do
		fixture compressed $kind
		equals "$(stacks compressed)" "$BASIC"
	done
}

@test "odd sizes, unknown types, hardware traces, late samples and trailing messages" {
	fixture oddities
	equals "$(stacks oddities)" "$BASIC"$'\napp;[truncated];a+0x40 9'
	contains "$(query '[.notes[].kind]' -i - < <(cat oddities.data))" '"trailing-text","not-decoded"'
}

@test "events may differ in their fields" {
	fixture mixed
	equals "$(query '[.events[] | [.name, .samples, .period]]' -i mixed.data)" '[["cpu-clock",3,9],["page-faults",1,7],["context-switches",1,6]]'
	equals "$(stacks mixed -e page-faults)" 'app;a+0x30 7'
	fails 1 "it has: cpu-clock, page-faults" tprof report -i mixed.data -e cycles
}

@test "group reads are differences of running totals" {
	fixture group
	equals "$(query '[.events[] | [.samples, .period]]' -i group.data)" '[[3,45],[2,8]]'
}

@test "a deferred user stack joins its samples, which stay in order" {
	fixture deferred
	contains "$(stacks deferred)" 'a+0x60;b+0x50;[kernel.kallsyms]+0xffffffff81000010 20'
	equals "$(tprof script -i deferred.data --format json | jq -sc 'map(.time)')" '[10,20,30,40,41,42,43,44,45,60]'
}

@test "records apply in time order, across rounds" {
	fixture processes
	equals "$(query '[.events[0].rows[] | [.comm, .dso, .period]]' -i processes.data --pid 2)" '[["child","[unknown]",300],["child","c",200],["app","a",100]]'
}

@test "a hybrid CPU's core types are one event in a view, and separate in JSON" {
	fixture hybrid
	contains "$(stacks hybrid)" 'a+0x30 15'
	contains "$(tprof report -q -i hybrid.data)" "cycles: 4 samples"
	equals "$(query '[.events[].samples]' -i hybrid.data)" '[3,1,1]'
}

@test "another machine's addresses get names only by build-id or from the user" {
	workload known
	offset=$(nm known | awk '$3 == "leaf" { print $1 }')
	fixture located "$PWD/known" "$offset"
	equals "$(query '[.events[0].rows[].symbol]' -i located.data)" "[\"[kernel.kallsyms]+0x1234\",\"known+0x$(printf %x "0x$offset")\"]"
	printf '%s\r\n' 'ffffffff91000000 T _text' 'ffffffff91001200 t moved' 'ffffffff91001300 T next' >symbols
	equals "$(query '[.events[0].rows[].symbol]' -i located.data --symfs / --kallsyms symbols)" '["moved","leaf"]'
	fixture located "$PWD/known" "$offset" "$(build_id known)"
	contains "$(stacks located)" leaf
	fixture located "$PWD/known" "$offset" 0123456789abcdef
	lacks "$(stacks located)" leaf
	contains "$(query '.notes[].message' -i located.data)" "is $(build_id known), and the recording's is 0123456789abcdef"
}

@test "perf's folders, compressed files and pipes read as perf reads them" {
	need_sampling
	need perf
	workload known
	for flags in --threads '--threads -z' -z --buildid-mmap; do
		rm -rf perf.data
		# shellcheck disable=SC2086 # one case has two flags
		perf record -q --no-bpf-event $flags ./known threads 100
		equals "$(tprof script -F tid,time,ip | sort)" "$(perf script -F tid,time,ip | sort)"
		between "$(share leaf)" 80 100
	done
	between "$(perf record -q --no-bpf-event -o - ./known split 100 | share leaf -i -)" 80 100
	equals "$(samples -i - < <(cat perf.data))" "$(samples)"
}

@test "a file that is cut anywhere reports what it holds, or says why not" {
	fixture basic
	size=$(stat -c %s basic.data)
	for ((length = 1; length < size; length += 11)); do
		head -c $length basic.data >cut.data
		run --separate-stderr tprof report -i cut.data
		[[ $status == 0 && $stderr == *"is cut short"* || $status == 1 && $stderr == *"offset"* ]]
	done
	head -c $((size - 60)) basic.data >cut.data
	equals "$(samples -i cut.data)" 2
}

@test "a recorder that was killed left no data size" {
	fixture basic
	dd if=/dev/zero of=basic.data bs=1 seek=48 count=8 conv=notrunc status=none
	equals "$(stacks basic)" "$BASIC"
	contains "$(query '[.notes[].kind]' -i basic.data)" unfinished
}

@test "damage is reported with its offset and cause" {
	fixture damaged size
	fails 1 "at offset 744: its size is smaller" tprof report -i damaged.data
	fixture damaged chain
	fails 1 "at offset 744: its fields run past its end" tprof script -i damaged.data
	fixture damaged zstd
	fails 1 "bad compressed data at offset 744" tprof report -i damaged.data
}

@test "what is not a recording gets its own message" {
	touch empty
	mkdir folder
	echo "just some words, and then some more" >text
	fails 1 "empty: it is empty" tprof report -i empty
	fails 1 "folder: it is a folder" tprof report -i folder
	fails 1 "text: it is a text file" tprof report -i text
	fails 1 "it is a program" tprof report -i /bin/sh
	fails 1 "perf.data: cannot open it" tprof report
	fixture no_samples
	run -0 tprof report -i no_samples.data
	contains "$output" "has no samples"
}

@test "inputs that once upset the fuzzers are harmless" {
	for fuzzer in "$TESTS"/fuzz/*.c; do
		name=$(basename "$fuzzer" .c)
		[ ! -d "$TESTS/fuzz/findings/$name" ] || "$BUILD/tests/fuzz/$name" "$TESTS/fuzz/findings/$name"/*
	done
	fixture oddities
	"$BUILD/tests/fuzz/recording" oddities.data
}
