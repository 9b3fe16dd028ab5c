#!/usr/bin/env bats
# Plugins, aliases, `tprof config`, completion, the manual and installing.
# shellcheck disable=SC2154,SC2016 # bats' `run` sets stderr, and the scripts expand their own variables
load helpers

@test "a plugin gets its arguments, the settings and its own status" {
	printf '#!/bin/sh\nprintf "[%%s]" "$@" "$TPROF_BUILDID_DIR" "$("$TPROF" config my.key)"; exit 42\n' >tprof-hello
	chmod +x tprof-hello
	PATH=$PWD:$PATH
	run -42 tprof -c 'my.key=a "b" #c' --buildid-dir /cache hello 'x y' --
	equals "$output" '[x y][--][/cache][a "b" #c]'
	contains "$(tprof help)" 'Plugins: budget hello'
	fails 2 'did you mean hello' tprof hellos
}

@test "the example plugin" {
	fixture basic
	tprof budget b+0x10 60 -q -i basic.data
	run -3 tprof budget b+0x10 50 -q -i basic.data
	contains "$output" 55.6%
}

@test "aliases chain, run a shell after !, and cannot loop" {
	fixture basic
	tprof config "alias.fold=report -q --format 'folded'" 'alias.f=fold -i' alias.a=b alias.b=a 'alias.say=!echo hi'
	equals "$(tprof f basic.data)" "$(tprof report -q --format folded -i basic.data)"
	equals "$(tprof say there)" 'hi there'
	fails 2 'leads back to itself' tprof a
}

@test "config keeps comments, order, line ends, permissions and links" {
	printf '# mine\r\n[record]\r\n\tfreq = 99 # slow\r\n\tquiet = true\r\n[report]\r\n\tchildren = true\r\n' >real
	chmod 640 real
	ln -s real .perfconfig
	tprof config record.freq=500 record.stacks=fp health.retry=2
	tprof config --unset record.quiet
	equals "$(<real)" $'# mine\r\n[record]\r\n\tfreq = 500 # slow\r\n\tstacks = fp\r\n[report]\r\n\tchildren = true\r\n[health]\r\n\tretry = 2\r'
	equals "$(stat -c %a real) $(readlink .perfconfig)" '640 real'
	equals "$(tprof config --show-origin record.freq)" "$HOME/.perfconfig: line 3"$'\t500'
}

@test "config checks before it writes, and perf reads the result" {
	fails 1 'did you mean record.freq' tprof config record.frq=5
	fails 2 health.retry tprof config record.quiet=true health.retry=often
	fails 1 'perf would not start' tprof config call-graph.record-mode=unwind
	[ ! -e .perfconfig ]
	value=' odd; "value" \ #1'
	tprof config "symbols.path=$value"
	equals "$(tprof config symbols.path)" "$value"
	need perf
	equals "$(perf config symbols.path)" "symbols.path=$value"
}

@test "writers at the same time lose no setting" {
	for n in $(seq 12); do
		tprof config "alias.a$n=help" &
		writers+=($!)
	done
	wait "${writers[@]}"
	equals "$(tprof config --list | wc -l)" 12
}

@test "perfconfig.example has every key and no other, with valid values" {
	sed 's/^\t# \([a-z_-]* = \)/\t\1/' "$TESTS/../perfconfig.example" >.perfconfig
	equals "$(tprof config | cut -d= -f1 | grep -v ^alias | sort)" "$(tprof complete -- config '' | sort)"
	lacks "$(tprof doctor --problems)" config
}

@test "completion follows the option tables" {
	complete_line() {
		COMP_LINE=$1 COMP_POINT=${#1} bash -c '. "$0"; _tprof tprof; echo "${COMPREPLY[*]}"' "$TESTS/../util/cli/completion.bash"
	}
	equals "$(complete_line 'tprof re')" 'record report'
	equals "$(complete_line 'tprof report --format s')" 'svg speedscope'
	equals "$(complete_line 'tprof record --off')" --off-cpu
	equals "$(complete_line 'tprof stat -e task-')" task-clock
	equals "$(complete_line 'tprof monitor st')" 'start stop'
	need zsh
	equals "$(zsh -fc 'compadd() { echo ${(P)2} }; words=(tprof re); CURRENT=2; f() { . $1 }; f $0' "$TESTS/../util/cli/completion.zsh")" 'record report'
}

@test "the pager is for terminals only" {
	need script
	fixture basic
	export TPROF_PAGER='sed s/^/paged:/'
	contains "$(script -qec 'tprof script -i basic.data' /dev/null)" paged:
	lacks "$(script -qec 'tprof --no-pager script -i basic.data' /dev/null)" paged:
	lacks "$(tprof script -i basic.data)" paged:
}

@test "each command has a page, whose options and examples the program accepts" {
	for command in $(tprof help | awk '/^Commands/, /^$/ { if (/^  / && $1 != "help") print $1 }'); do
		page=$TESTS/../Documentation/tprof-$command.md
		mapfile -t examples < <(sed -e :a -e '/\\$/ { N; s/\\\n//; ba }' "$page" | sed -n "s/ -- .*//; s/ |.*//; s/^    tprof $command//p")
		[ ${#examples[@]} -gt 0 ]
		for example in "${examples[@]}"; do
			contains "$(eval "tprof $command -h $example")" usage:
		done
	done
}

@test "an installed tprof works by itself, and uninstalls whole" {
	need_plain_build
	need_sampling
	need lowdown
	make -s -C "$TESTS/.." install DESTDIR="$WORK/root" prefix=/opt >/dev/null
	workload known
	root/opt/bin/tprof record -q ./known split 100
	root/opt/bin/tprof budget leaf 100
	contains "$(root/opt/bin/tprof --version)" "agents: "
	contains "$(<root/opt/share/man/man1/tprof-record.1)" 'mmap-pages'
	make -s -C "$TESTS/.." uninstall DESTDIR="$WORK/root" prefix=/opt
	equals "$(find root -type f)" ''
}
