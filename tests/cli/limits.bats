#!/usr/bin/env bats
# Very many threads and binaries, and very few descriptors, threads and bytes to handle them with.
# shellcheck disable=SC2154,SC2016 # bats' `run` sets stderr, and the scripts expand their own variables
load helpers

# hold_threads COUNT MICROSECONDS: they are busy once the FIFO `go` has been opened and closed.
hold_threads() {
	workload crowd
	mkfifo -m 666 go
	start_as_user bash -c 'exec ./crowd threads "$@" < <(cat go)' - "$@"
	wait_until has_threads "$1"
}

@test "more threads than descriptors are all recorded, and all counted" {
	need_sampling
	hold_threads 150 4000
	as_user prlimit --nofile=64 tprof stat -x, -e task-clock,page-faults -o counts -p "$PID" \
		tprof record -q --call-graph none -o inner.data -p "$PID" sh -c ': >go; exec sleep 30'
	between "$(awk -F, '/task-clock/ { print $1 }' counts)" 500 1200
	between "$(query '.events[0].rows | length' -i inner.data -s tid)" 140 151
}

@test "hundreds of busy threads for each CPU cost an ordinary user no samples and no stacks" {
	need_sampling
	need_plain_build
	printf '6.12\n%s\n' "$(uname -r)" | sort -VC || skip "a thread can ask to wake promptly only from Linux 6.12"
	workload crowd
	local -r cpu=$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	as_user taskset -c "$cpu" tprof record -q ./crowd threads 500 4200 </dev/null
	between "$(samples)" 1000 3000
	between "$(query '.events[0].lost')" 0 20
	between "$(share 'start_thread;thread_main;|clone3?;.*thread_main;')" 90 100
}

@test "a pipe carries the events of more threads than its header could list" {
	need_sampling
	need_plain_build
	hold_threads $((8200 / $(getconf _NPROCESSORS_ONLN))) 0
	as_user tprof record -q -o - -c 1 -e minor-faults,page-faults --call-graph none -p "$PID" sh -c ': >go; exec sleep 30' >piped.data
	equals "$(query '[.notes[].kind] | index("unknown-event")' -i piped.data)" null
	between "$(query '.events[1].samples' -i piped.data)" 1 1e9
	between "$(wc -c <piped.data)" 1 1e7
}

@test "more binaries than descriptors keep their stacks, their copies and their place in an archive" {
	need_sampling
	workload crowd
	build plugin.so plugin.c -shared -fPIC
	python3 -B "$TESTS/cli/copy_library.py" plugin.so 100
	run -0 prlimit --nofile=64 tprof record -q ./crowd libraries 100 4000
	rm -r libraries
	between "$(share ';main;.*plugin_work;plugin_inner')" 85 100
	prlimit --nofile=64 tprof buildid archive -o all.tar
	between "$(tar -tf all.tar | grep -c 'libraries/.*/elf$')" 95 100
}

@test "with any few descriptors, threads or bytes, a command works or names what it lacks" {
	need_sampling
	need_plain_build
	workload known
	as_user tprof record -q -o whole.data ./known split 50
	for limit in --nofile={7,9,11,13,15,18} --nproc=1 --as={12,16,24,48,96}000000 --memlock=0 --fsize=1000 --stack=200000; do
		for command in 'record ./known split 30' 'report -i whole.data -g' 'stat ./known split 5' 'health --on-starved mark ./known split 5'; do
			# shellcheck disable=SC2086 # a command and its arguments
			run --separate-stderr as_user timeout 60 prlimit "$limit" tprof $command
			echo "$limit $command: $status" >tried
			[[ $status == 0 || $stderr == *'error while loading shared'* || $status =~ ^(1|125)$ && $stderr == *'error: '*'hint: '* ]] || { cat tried && false; }
			lacks "$stderr" 'neither unwind tables'
		done
	done
}

@test "every command does without HOME" {
	need_sampling
	workload known
	nameless() { env -u HOME setpriv --reuid 54321 --regid 54321 --clear-groups "$@"; }
	[ "$(id -u)" = 0 ] || nameless() { env -u HOME PERF_CONFIG=/dev/null  "$1" --buildid-dir /dev/null "${@:2}"; }
	nameless tprof record ./known split 100
	contains "$(nameless tprof report -g)" three_quarters
	contains "$(nameless tprof annotate leaf)" known.c
	nameless tprof stat true
	nameless tprof health true
	nameless tprof config
}

@test "a header and its build-ids are read without the samples" {
	need_sampling
	workload known
	tprof record -q ./known split 50
	times=$(tprof report --header | grep 'sample times')
	contains "$(perf report --header-only)" "time of first sample : $(awk '{ print substr($4, 1, length($4) - 2) }' <<<"$times")"
	dd if=/dev/zero of=perf.data bs=1 seek="$(od -An -j40 -N8 -tu8 perf.data | tr -d ' ')" count=64 conv=notrunc
	fails 1 'bad record' tprof report
	contains "$(tprof report --header-only)" "$times"
	contains "$(tprof buildid list perf.data)" "$(build_id known) $PWD/known"
}
