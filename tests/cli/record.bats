#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2086,SC2119,SC2120 # bats sets stderr; inner shells and flags expand on purpose
load helpers

has_samples() {
	[ "$(samples "$@" 2>/dev/null)" -ge "${LEAST:-1}" ] 2>/dev/null
}

@test "it ends with the hottest functions on standard error, unless -q" {
	need_sampling
	workload known
	run -0 --separate-stderr tprof record -o 'my file' ./known split 200
	equals "$output" ""
	[[ $stderr =~ 9[0-9]\.[0-9]+%\ +known\ +leaf|100\.00%\ +known\ +leaf ]]
	contains "$stderr" "tprof report -i 'my file'"
	run -0 tprof record -q ./known split 50
	equals "$output" ""
}

@test "the command keeps its streams, exit status and signals" {
	need_sampling
	equals "$(echo hello | tprof record gzip -c 2>/dev/null | gzip -d)" hello
	run -7 tprof record sh -c 'exit 7'
	run -139 tprof record sh -c 'kill -SEGV $$'
	need_plain_signals
	equals "$(tprof record -q grep -E '^Sig(Blk|Ign)' /proc/self/status)" "$(grep -E '^Sig(Blk|Ign)' /proc/self/status)"
	equals "$(tprof record -q sh -c 'ls /proc/$$/fd; ulimit -n; nice')" "$(sh -c 'ls /proc/$$/fd; ulimit -n; nice')"
}

@test "a failed start has its own status, and leaves the earlier recording alone" {
	need_sampling
	echo precious >perf.data
	touch unrunnable
	fails 127 "no-such-program: command not found" tprof record no-such-program
	fails 126 "cannot run ./unrunnable" tprof record ./unrunnable
	fails 125 "did you mean cycles?" tprof record -e cyclse touch ran
	fails 125 "unsupported option --branch-any" tprof record --branch-any touch ran
	fails 125 "cannot create missing/x" tprof record -o missing/x touch ran
	fails 125 "process 4194000 does not exist" tprof record -p 4194000
	fails 125 "CPU 4000 is not online" tprof record -C 4000 touch ran
	fails 125 "nothing to record" tprof record
	equals "$(ls -A)" $'perf.data\nunrunnable'
	equals "$(cat perf.data)" precious
	tprof record -q true
	equals "$(cat perf.data.old)" precious
	equals "$(stat -c %a perf.data)" 600
}

@test "perf reads the same samples and stacks, plain and compressed" {
	need_sampling
	need perf
	workload known
	for flags in '' -z; do
		tprof record -q $flags ./known threads 150
		fields=comm,pid,tid,cpu,time,period,event,ip,dso
		equals "$(tprof script --no-inline -F $fields)" "$(perf script --no-inline -F $fields)"
		contains "$(perf report --stdio)" three_quarters
	done
	between "$(stat -c %s perf.data)" 1 $(($(stat -c %s perf.data.old) / 2))
}

@test "no stack contents reach the disk" {
	need_sampling
	workload known
	SECRET=sesame-$RANDOM-sesame tprof record -q ./known split 100
	run -1 grep -c sesame perf.data
	between $(($(stat -c %s perf.data) / $(samples))) 50 500
}

@test "-o - pipes into tprof and perf, and moves the command's output aside" {
	need_sampling
	workload known
	tprof record -q -o - sh -c 'echo noise; ./known split 150' 2>log >piped
	equals "$(cat log)" noise
	between "$(share 'main;split' -i - < <(cat piped))" 85 100
	between "$(tprof record -q -z -o - ./known split 150 | share 'main;split' -i -)" 85 100
	need perf
	contains "$(perf script -i - < <(cat piped))" three_quarters
}

@test "-p and -t attach, and the command is only a timer" {
	need_sampling
	workload known
	start ./known threads 60000
	wait_until has_threads 3
	wait_until grep -q second /proc/"$PID"/task/*/comm
	tprof record -q -p "$PID" sleep 0.4
	equals "$(query '[.events[0].rows[].comm] | sort' -s comm)" '["first","second"]'
	between "$(share 'worker;split')" 95 100
	tid=$(grep -l second /proc/"$PID"/task/*/comm | cut -d/ -f5)
	tprof record -q -t "$tid" --duration 300ms
	equals "$(query '[.events[0].rows[].tid]' -s tid)" "[$tid]"
	kill -0 "$PID"
}

@test "-p ends with its target" {
	need_sampling
	workload known
	start ./known split 600
	tprof record -q -p "$PID"
	has_samples
}

@test "attaching to a process whose threads come and go counts each once" {
	need_sampling
	workload known
	start ./known churn 0 300
	wait_until has_threads 300
	tprof record -q -e cpu-clock -F 5000 -p "$PID" --duration 500ms
	between "$(query '.events[0].period / 1e6')" 50 600
	between "$(share 'short_life;leaf')" 50 100
}

@test "-a and -C see other processes" {
	need_root
	workload known
	cpu=$(($(nproc) - 1))
	start taskset -c $cpu ./known split 60000
	tprof record -q -a sleep 0.3
	between "$(share '^known;_start;.*split')" 1 100
	tprof record -q -C $cpu --duration 0.3
	equals "$(query '[.events[0].rows[].cpu]' -s cpu)" "[$cpu]"
	between "$(share '^known;_start;.*split')" 10 100
}

@test "--duration ends the command, and -D skips the start" {
	need_sampling
	workload known
	tprof record -q --duration 200ms ./known split 600000
	between "$(samples)" 10 260
	tprof record -q -D 1500 sh -c './known named 20 early; sleep 1.6; ./known named 200 late'
	between "$(share '^late;_start;.*named;split')" 90 100
	between "$(share '^early')" 0 0
}

@test "--control enables, disables and stops" {
	need_sampling
	workload known
	mkfifo ctl ack
	cat >job <<-'END'
		exec 9<ack
		tell() { echo "$1" >ctl; head -c 5 <&9 >/dev/null; }
		./known named 100 before; tell enable; ./known named 100 during; tell disable; ./known named 100 after
		tell ping; tell stop; exec sleep 600
	END
	tprof record -q -D -1 --control fifo:ctl,ack sh job
	between "$(share '^during;_start')" 80 100
	between "$(share '^(before|after)')" 0 0
}

@test "events: several, groups, terms and modifiers" {
	need_sampling
	workload known
	tprof record -q -e '{cpu-clock,page-faults/period=5/}:u' -e 'software/config=1,name=mine/u' ./known split 100
	equals "$(query '[.events[].name]')" '["cpu-clock:u","page-faults/period=5/u","mine:u"]'
	equals "$(query '.events[1] | .samples > 2 and .period == 5 * .samples')" true
	between "$(query '.events[2].samples')" 50 150
	tprof record -q -e '{cpu-clock,task-clock}:Su' ./known split 200
	between "$(query '.events[1].period / .events[0].period')" 0.8 1.2
	need perf
	equals "$(perf script -G -F event | wc -l)" "$(samples)"
}

@test "tracepoints are recorded with their formats, for perf too" {
	need_root
	need perf
	tprof record -q -e 'sched:sched_process_exe?,syscalls:sys_enter_write' --filter 'common_pid != 0' sh -c '/bin/echo hi' >/dev/null
	contains "$(tprof script -G)" "filename=/bin/echo"
	equals "$(tprof script -G)" "$(perf script -G)"
	contains "$(query '.events[0].rows[].trace' -s trace)" "filename=/bin/echo"
	equals "$(tprof script --format json -e syscalls:sys_enter_write | jq .fields.count)" 3
	contains "$(tprof record -q -e sched:sched_switch -o - sleep 0.01 | tprof script -i -)" "prev_comm=sleep"
}

@test "an ordinary user with little locked memory gets user code, and one line saying so" {
	need_plain_user
	workload known
	run -0 --separate-stderr as_user prlimit --memlock=0 tprof record ./known deep 300 28
	equals "$(grep -c 'user code only' <<<"$stderr")" 1
	between "$(share '_start;.*main;deep')" 95 100
	fails 125 "kernel.perf_event_paranoid is 2" as_user tprof record -e cpu-clock:k true
	fails 125 "cannot measure whole CPUs" as_user tprof record -a true
	fails 125 "tracepoints need root" as_user tprof record -e sched:sched_switch true
	need_root
	fails 125 "belongs to another user" as_user tprof record -p $$ true
}

@test "a seccomp filter and the rate cap are named as the cause" {
	need_sampling
	workload no_perf
	fails 125 "seccomp filter" ./no_perf tprof record true
	run -0 tprof record -F 100000000 true
	contains "$output" "perf_event_max_sample_rate"
}

@test "Ctrl-C leaves a complete file" {
	need_sampling
	workload known
	run -130 python3 - <<-'END'
		import os, pty, sys, time
		pid, terminal = pty.fork()
		if pid == 0:
		    os.execvp("env", ["env", "--default-signal", "tprof", "record", "./known", "split", "60000"])
		while not os.path.exists("perf.data") or os.path.getsize("perf.data") < 10000:
		    time.sleep(0.05)
		os.write(terminal, b"\x03")
		sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
	END
	has_samples
	lacks "$(query '[.notes[].kind]')" unfinished
}

@test "a signal to tprof reaches the command" {
	need_sampling
	start tprof record -q sh -c 'trap "exit 42" TERM; touch ready; while :; do :; done'
	wait_until test -e ready
	kill -TERM "$PID"
	wait "$PID" || equals $? 42
	lacks "$(query '[.notes[].kind]')" unfinished
}

@test "after SIGKILL the file still reports, with names, though the binary is gone" {
	need_sampling
	for flags in '' -z; do
		workload known
		start ./known split 60000
		target=$PID
		start tprof record -q $flags -o "killed$flags" -p "$target"
		LEAST=100 wait_until has_samples -i "killed$flags"
		kill -KILL "$PID" "$target"
		rm known
		between "$(share 'main;split' -i "killed$flags")" 90 100
		contains "$(query '[.notes[].kind]' -i "killed$flags")" unfinished
	done
	need perf
	contains "$(perf script -i killed)" three_quarters
}

@test "on a full disk the command finishes, and what was written reports" {
	need_root
	workload known
	mkdir small
	run -125 --separate-stderr unshare -m sh -c 'mount -t tmpfs -o size=64k none small &&
		tprof record -F 4000 -o small/x sh -c "./known split 700; touch finished"; status=$?; cp small/x perf.data; exit $status'
	contains "$stderr" "No space left on device"
	[ -e finished ]
	between "$(share 'main;split')" 90 100
}

@test "lost samples are counted and shown" {
	need_sampling
	workload known
	run -0 tprof record -q -m 64 sh -c 'kill -STOP $PPID; ./known split 300; kill -CONT $PPID'
	contains "$output" "samples were lost"
	between "$(query '.events[0].lost')" 200 400
	contains "$(tprof report 2>&1)" " lost"
	run -0 tprof record -q -m 64 sh -c 'kill -STOP $PPID; ./known split 100; kill -CONT $PPID; ./known split 200'
	contains "$output" "because the recorder fell behind"
	contains "$(tprof report 2>&1)" "because the recorder fell behind"
}

@test "after sudo, the same person's plain report works, kernel names included" {
	need_root
	workload known
	for flags in '' -N; do
		SUDO_UID=$NOBODY SUDO_GID=$NOBODY tprof record -q $flags ./known syscalls
		contains "$(as_user tprof report --format folded)" sys_close
	done
	equals "$(find .debug perf.data ! -user $NOBODY)" ""
}
