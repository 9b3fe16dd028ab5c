#!/usr/bin/env bats
# `tprof diff`, and merged reports.
load helpers

pair() {
	# shellcheck disable=SC2086 # lists of counts
	fixture costs $1 && mv costs.data old.data && fixture costs $2 && mv costs.data new.data
}

@test "changes are ranked, and those within sampling noise are marked" {
	pair '1000 500 500' '1600 510 200'
	equals "$(tprof diff --format json old.data new.data | jq -c '[.total.change_percent, (.rows[] | .dso, .verdict, .new.period)]')" \
		'[15.5,"a","slower",1600000,"c","faster",200000,"b","noise",510000]'
	contains "$(tprof diff old.data new.data)" '+15.5%: slower'
	contains "$(tprof diff --format folded old.data new.data)" 'a] 1000000 1600000'
}

@test "the gate needs growth that is both large enough and beyond noise" {
	pair 1000 1300
	run -3 tprof diff --fail-above 20 old.data new.data
	tprof diff --fail-above 40 old.data new.data
	tprof diff --fail-above 0 new.data old.data
	pair 10 14
	tprof diff --fail-above 20 old.data new.data
}

@test "functions are matched across a rebuild under another name" {
	need_sampling
	build before known.c -g
	build after known.c -g -O1 -no-pie
	tprof record -q -o old.data ./before split 150
	tprof record -q -o new.data ./after split 450
	equals "$(tprof diff --format json old.data new.data | jq -c '.rows[0] | [.symbol, .verdict, .old.samples > 100]')" '["leaf","slower",true]'
	between "$(tprof diff --format folded old.data new.data | grep -cE 'three_quarters;leaf [1-9][0-9]* [1-9]')" 1 1
}

@test "what cannot be compared is refused" {
	pair 10 10
	fixture no_samples
	fails 1 'no samples' tprof diff old.data no_samples.data
	fails 1 absent.data tprof diff absent.data new.data
	fails 2 'two recordings' tprof diff old.data
	fails 2 destroy tprof diff -o old.data old.data new.data
}

@test "report merges its inputs" {
	pair '3 4' '10'
	equals "$(query '[.events[] | .samples, (.rows[] | .samples)]' -i old.data -i new.data)" '[17,13,4]'
}
