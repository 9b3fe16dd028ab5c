#!/usr/bin/env bats
# Whole stacks by default, and honest ones where that is impossible.
load helpers

# The stack of `known split`, down from main.
SPLIT='main;split;(three_quarters|one_quarter);leaf'

check_split() {
	between "$(share "^[^;]*;_start;.*$SPLIT" "$@")" 90 100
	between "$(share truncated "$@")" 0 1
	between "$(share 'three_quarters;leaf' "$@")" 60 88
	between "$(share 'split;leaf|main;leaf' "$@")" 0 0
}

record_split() {
	need_sampling
	tprof record -q ./known split
}

@test "stacks are whole without frame pointers, from each linker" {
	for linker in bfd gold lld mold; do
		need "ld.$linker"
		build known known.c -fomit-frame-pointer -fuse-ld=$linker
		record_split
		check_split
	done
}

@test "stacks are whole in static, non-PIE and clang builds" {
	for flags in -static -no-pie; do
		build known known.c $flags
		record_split
		check_split
	done
	need clang
	COMPILER=clang build known known.c
	record_split
	check_split
}

@test ".debug_frame serves when there is no .eh_frame, also from a separate file" {
	build known known.c -g -fno-asynchronous-unwind-tables -fomit-frame-pointer
	record_split
	check_split
	objcopy --only-keep-debug known known.debug
	objcopy --strip-all --add-gnu-debuglink=known.debug known
	record_split
	check_split
}

@test "frame pointers serve when there are no tables, even from a leaf without a frame" {
	build known known.c -fno-asynchronous-unwind-tables -fno-omit-frame-pointer -momit-leaf-frame-pointer
	record_split
	check_split
}

@test "with neither, stacks are marked and nothing is invented" {
	build known known.c -fno-asynchronous-unwind-tables -fomit-frame-pointer
	record_split
	between "$(share '^known;\[truncated\];((three_quarters|one_quarter);)?leaf')" 90 100
	contains "$(query '.notes[] | select(.kind == "truncated-stacks").message')" "in known: that code has neither"
}

@test "stacks pass through signal handlers" {
	need_sampling
	workload known
	tprof record -q ./known signals
	between "$(share '_start;.*main;signals;.*raise.*;handler;leaf')" 90 100
	between "$(share truncated)" 0 1
}

@test "stacks pass through the vDSO" {
	need_sampling
	workload known
	tprof record -q ./known vdso
	between "$(query '[.events[0].rows[] | select(.dso == "[vdso]").samples] | add')" 20 1000
	between "$(share '_start;.*main;vdso')" 95 100
}

@test "stacks pass through each linker's PLT stubs, which have names" {
	need_sampling
	for flags in -fuse-ld=bfd '-fcf-protection -Wl,-z,ibtplt' -fuse-ld=gold -fuse-ld=lld -fuse-ld=mold; do
		# shellcheck disable=SC2086 # one case has two flags
		build known known.c $flags
		tprof record -q -F 5000 ./known stubs
		between "$(share '_start;.*main;stubs;sched_getcpu@plt')" 0.1 100
		between "$(share truncated)" 0 0.5
	done
}

@test "stacks pass through lazy binding" {
	need_sampling
	build known known.c -fuse-ld=lld -Wl,-z,lazy
	LD_BIND_NOT=1 tprof record -q -F 5000 ./known stubs
	between "$(share '_start;.*main;stubs;.*_dl_runtime_resolve')" 80 100
	between "$(share truncated)" 0 0.5
}

@test "stacks pass through dlopen, threads and vfork with exec" {
	need_sampling
	workload known
	build plugin.so plugin.c -shared -fPIC
	tprof record -q ./known plugin 300 ./plugin.so
	between "$(share '_start;.*main;plugin;plugin_work;plugin_inner')" 90 100
	tprof record -q ./known threads 200
	between "$(share '^first;[^[]*;worker;split')" 40 60
	between "$(share '^second;[^[]*;worker;split')" 40 60
	tprof record -q ./known spawn 200
	between "$(share "^exe;_start;.*$SPLIT")" 35 65
	between "$(share '^known;_start;.*main;spawn;split')" 35 65
	between "$(share truncated)" 0 1
}

@test "32 KB of stack unwind whole, and what is beyond the copy is marked" {
	need_sampling
	workload known
	tprof record -q ./known deep 200 28
	between "$(share '_start;.*main;deep;descend;.*split')" 95 100
	tprof record -q ./known deep 200 200
	between "$(share '^known;\[truncated\];(descend;)+split')" 95 100
	contains "$(query '.notes[].message')" "deeper than"
}

@test "32-bit processes unwind, or are marked" {
	need_sampling
	M32=(-m32 -idirafter /usr/include/x86_64-linux-gnu)
	build known known.c "${M32[@]}" 2>/dev/null && ./known split 1 || skip "32-bit programs do not build or run here"
	record_split
	check_split
	tprof record -q ./known signals
	between "$(share '_start;.*main;signals;.*handler;leaf')" 90 100
	build known known.c "${M32[@]}" -fno-asynchronous-unwind-tables -fomit-frame-pointer
	record_split
	between "$(share '^known;\[truncated\];((three_quarters|one_quarter);)?leaf')" 90 100
}

@test "kernel frames follow the user's" {
	need_root
	workload known
	tprof record -q ./known syscalls
	between "$(share '_start;.*main;syscalls;.*close.*sys_close')" 1 100
	between "$(share truncated)" 0 1
}

@test "a shell that starts many processes has whole stacks, in the loader and in exec too" {
	need_sampling
	# shellcheck disable=SC2016 # it is the inner shell's
	tprof record -q -F 10000 sh -c 'for i in $(seq 300); do /bin/true; done'
	between "$(share truncated)" 0 3
	equals "$(share 'truncated.;execve;.*exit_mmap')" 0
}

@test "python3 and xz have whole stacks" {
	need_sampling
	need xz
	tprof record -q python3 -c 'import json; [json.loads(json.dumps(list(range(20000)))) for _ in range(200)]'
	between "$(share truncated)" 0 1
	head -c 2000000 "$(command -v tprof)" >blob
	tprof record -q xz blob
	between "$(share truncated)" 0 1
}

@test "raw stacks are unwound by report, the same on any number of threads" {
	need_sampling
	workload known
	tprof record -q --call-graph dwarf ./known split
	check_split
	need perf
	contains "$(perf script)" three_quarters
	perf record -q --no-bpf-event --call-graph dwarf ./known split
	check_split
	equals "$(tprof -c core.threads=1 script)" "$(tprof -c core.threads=7 script)"
}

@test "--call-graph fp and none" {
	need_sampling
	build known known.c -O0 -fno-omit-frame-pointer
	tprof record -q --call-graph fp ./known split
	between "$(share "$SPLIT")" 90 100
	tprof record -q --call-graph none ./known split
	between "$(share '^known;leaf$')" 90 100
}

emulate_arm64() {
	COMPILER=aarch64-linux-gnu-gcc build "$PWD/known" known.c "$TESTS/workloads/self_sample.c" "${@:2}"
	qemu-aarch64 -L /usr/aarch64-linux-gnu "$PWD/known" "$1" 500 >perf.data
	mkdir -p "root/lib" "root/$PWD"
	cp /usr/aarch64-linux-gnu/lib/{libc.so.6,ld-linux-aarch64.so.1} root/lib
	cp known "root/$PWD"
}

@test "arm64 recordings unwind on any host: each linker, signed returns, and frame pointers alone" {
	need aarch64-linux-gnu-gcc qemu-aarch64
	mkdir lld mold
	ln -s "$(command -v ld.lld)" lld/ld
	ln -s "$(command -v mold)" mold/ld
	for flags in -fuse-ld=bfd -fuse-ld=gold -Blld -Bmold -mbranch-protection=standard; do
		emulate_arm64 split -fomit-frame-pointer $flags
		check_split --symfs root
		emulate_arm64 stubs -fomit-frame-pointer $flags
		between "$(share '_start;.*main;stubs' --symfs root)" 97 100
	done
	emulate_arm64 split -fno-asynchronous-unwind-tables -fno-unwind-tables
	check_split --symfs root
}

@test "Go has whole stacks and names, stripped or not, and no callers from beyond a switch of stacks" {
	need go
	need_sampling
	for flags in -ldflags= -ldflags=-s -buildmode=pie '-buildmode=pie -ldflags=-linkmode=external'; do
		echo "with $flags"
		# shellcheck disable=SC2086 # several flags
		GOCACHE=$SHARED/go-cache GOTOOLCHAIN=local go build -o app $flags "$TESTS/workloads/goroutines.go"
		tprof record -q -e cpu-clock:u -F 4000 ./app
		between "$(share '^app;runtime.goexit(.abi0)?;main.main.[a-z]+1;main.middle;main.leaf$')" 60 100
		equals "$(share 'truncated.*main\.(middle|leaf)')" 0
		between "$(share 'runtime.systemstack')" 0.1 40
		equals "$(share ';runtime\..*;runtime.(systemstack|mcall)(.abi0)?;runtime.(gcBg|gcAssist|park)')" 0
		contains "$(tprof report 2>&1)" 'another stack'
	done
}
