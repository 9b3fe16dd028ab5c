#!/usr/bin/env bats
# --target, through a real sshd whose /mnt this side cannot see, and through a stand-in for adb.
# shellcheck disable=SC2154,SC2016,SC2086,SC2030,SC2031 # bats' `run` sets stderr, and each test is a shell of its own
load helpers
# These measure a real machine, which others may disturb.
export BATS_TEST_RETRIES=2

start_sshd() {
	need_root
	need ssh ssh-keygen /usr/sbin/sshd
	local port
	port=$(free_port)
	mkdir far
	build far/app inlined.c -g
	build far/known known.c -g
	ssh-keygen -q -t ed25519 -N '' -f key
	start unshare -m sh -c 'mount -t tmpfs none /mnt && mv far/* /mnt && mount -t tmpfs none /run && mkdir /run/sshd && exec "$@"' - \
		/usr/sbin/sshd -D -f /dev/null -h "$PWD/key" -p "$port" -o ListenAddress=127.0.0.1 -o "AuthorizedKeysFile=$PWD/key.pub" \
		-o StrictModes=no -o PidFile=none -o UsePAM=yes -o 'SetEnv=XDG_CACHE_HOME=/mnt/cache XDG_RUNTIME_DIR=/mnt'
	export TPROF_SSH_COMMAND="ssh -F /dev/null -i $PWD/key -o UserKnownHostsFile=$PWD/hosts -o StrictHostKeyChecking=no -o BatchMode=yes -o LogLevel=error"
	TARGET=ssh://root@127.0.0.1:$port
	wait_until $TPROF_SSH_COMMAND -p "$port" root@127.0.0.1 true
}

is_gone() {
	! pgrep -f "$1" >/dev/null
}

@test "a remote recording reads with the target gone, and its binaries come once" {
	start_sshd
	run -0 tprof record --target "$TARGET" /mnt/app
	contains "$output" 'samples to perf.data'
	contains "$output" Fetched
	run -0 tprof record --target "$TARGET" /mnt/app
	lacks "$output" Fetched
	kill "$PID"
	[ ! -e /mnt/app ]
	between "$(share '_start;.*main;outer;middle;innermost$')" 80 100
	tprof buildid symfs tree
	equals "$(build_id tree/mnt/app)" "$(tprof buildid list -i perf.data | awk '/app$/ { print $1 }')"
}

@test "arguments, streams and the status come through unchanged" {
	start_sshd
	run -5 --separate-stderr tprof record -q --target "$TARGET" -- sh -c 'printf "[%s]" "$@"; echo oops >&2; exit 5' - 'a b' '' '$x;"' $'\n' --
	equals "$output $stderr" $'[a b][][$x;"][\n][--] oops'
	head -c 3000000 /dev/urandom >blob
	tprof stat -o counts --target "$TARGET" cat <blob >copy
	cmp blob copy
	contains "$(<counts)" task-clock
	tprof health --on-starved mark --json out.json --target "$TARGET" true
	equals "$(jq .exit_status out.json)" 0
	fails 125 "the target's" tprof record --target "$TARGET" -p 4194000
	contains "$(tprof doctor --target "$TARGET" /mnt/app)" debug-info
}

@test "Ctrl-C or a dropped link leaves a recording, and no process" {
	start_sshd
	for signal in INT KILL; do
		rm -f perf.data
		start env --default-signal=INT tprof record -q --target "$TARGET" /mnt/known split 98765
		wait_until sh -c '[ "$(stat -c %s perf.data)" -gt 20000 ]' 2>/dev/null
		kill -$signal "$PID"
		wait "$PID" || true
		wait_until is_gone '^/mnt/known split 98765'
		between "$(samples)" 50 100000
	done
}

@test "a monitor on a target" {
	start_sshd
	start tprof stat -o /dev/null --target "$TARGET" /mnt/known split 30000
	wait_until tprof monitor start --target "$TARGET" --name known
	undo_later "tprof monitor stop --target $TARGET"
	sleep 0.6
	tprof monitor capture --target "$TARGET"
	tprof monitor stop --target "$TARGET"
	between "$(share 'main;split;.*leaf')" 80 100
}

@test "a bad target is refused, and costs no earlier recording" {
	echo precious >perf.data
	for address in -oProxyCommand=x '[-oProxyCommand=x]' -oProxyCommand=x@box '[]' '[::1' @box box: box:22x; do
		TPROF_SSH_COMMAND=false fails 125 'names no host' tprof record --target "ssh://$address" true
	done
	fails 125 'not a target' tprof record --target box true
	TPROF_SSH_COMMAND=false fails 125 'cannot reach' tprof record --target ssh://box true
	equals "$(<perf.data)" precious
}

@test "adb: devices are listed, and an app is recorded through run-as" {
	need_plain_user
	mkdir -m 777 bin device app
	cat >bin/adb <<-'EOF'
		#!/bin/sh
		[ "$1" != devices ] || exec printf 'List of devices attached\nfirst\tdevice\nsecond\tdevice\n'
		[ "$1 $2 $3 $4" = '-s second shell -T' ] || exit 1
		shift 4
		TMPDIR=$HOME/device exec sh -c "$*"
	EOF
	printf '#!/bin/sh\n[ "$1" = com.example.application ] && shift && cd "$HOME/app" && exec "$@"\n' >bin/run-as
	chmod +x bin/*
	PATH=$PWD/bin:$PATH
	workload known
	fails 125 'adb://first, adb://second' tprof record --target adb:// true
	as_user tprof record --target adb://second ./known split 100
	between "$(share leaf)" 80 100
	equals "$(stat -c %a device/tprof)" 700
	start_as_user bash -c 'exec -a com.example.application ./known split 20000'
	wait_until as_user tprof record --target adb://second --name com.example.application --duration 300ms
	between "$(share leaf)" 80 100
	[ -d app/tprof ]
}
