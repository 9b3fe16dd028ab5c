#!/usr/bin/env bats
# The terminal browser, in tmux.
load helpers

terminal() {
	tmux -u -S "$WORK/tmux" "$@" 3>&-
}

open_terminal() {
	need tmux
	terminal -f /dev/null new-session -d -x 100 -y 24 "stty -g >before; $1; echo \"ended \$?\"; stty -g >after; sleep 100"
	undo_later 'terminal kill-server'
}

is_showing() {
	terminal capture-pane -p | grep -qE -- "$1"
}

is_not_showing() {
	! is_showing "$1"
}

# press PATTERN KEYS...
press() {
	terminal send-keys "${@:2}"
	wait_until is_showing "$1" || { terminal capture-pane -p && false; }
}

was_restored() {
	wait_until test -s after
	equals "$(<after)" "$(<before)"
	equals "$(terminal display -p '#{alternate_on} #{cursor_flag}')" '0 1'
}

@test "trees, search, filters, events, annotation and help" {
	need_sampling
	workload known
	tprof record -q -e cpu-clock,page-faults ./known threads 200
	open_terminal 'tprof report'
	wait_until is_showing '\+ leaf'
	press '<- three_quarters' c
	press '<- split' Down Enter
	press '/split_' / split
	press '-> one_quarter' Enter Enter
	is_not_showing '\+ leaf'
	press '\+ leaf' Escape
	press 'known.c:[0-9]+ +SPIN' a
	press 'samples$' q
	press 'All threads' t
	press 'thread (first|second)' Down Enter
	press ', in known' d
	press 'samples$' Escape
	press '^page-faults' Tab
	press 'scroll sideways' '?'
	press 'ended 0' q q
	was_restored
}

@test "resizing, wide characters, NO_COLOR and Ctrl-C" {
	need_sampling
	build 漢字 known.c -g
	tprof record -q ./漢字 split 100
	open_terminal 'trap : INT; NO_COLOR=1 tprof report'
	wait_until is_showing 'leaf  \(漢字\)'
	press 'leaf' Down
	lacks "$(terminal capture-pane -pe)" $'\e[31m'
	terminal resize-window -x 30 -y 6
	wait_until is_showing 'leaf  \(漢$'
	terminal capture-pane -p | tail -1 | grep -q 'callees'
	need_plain_signals
	press ended C-c
	was_restored
}

@test "hostile names cannot reach the terminal" {
	fixture hostile
	open_terminal 'tprof report -i hostile.data'
	wait_until is_showing 'q quit'
	press '\\x1b' t
}
