#!/usr/bin/env bats
# Build-ids in recordings, the cache that perf shares, and binaries that change.
# shellcheck disable=SC2154
load helpers

record_plugin() {
	need_sampling
	workload known
	build plugin.so plugin.c -shared -fPIC "${LINK[@]}"
	build other.so plugin.c -shared -fPIC -DINNER=wrong_name "${LINK[@]}"
	"$@" ./known plugin 150 ./plugin.so
}

has_id() {
	od -An -v -tx1 perf.data | tr -d ' \n' | grep -q "$(build_id "$1")"
}

@test "cache, no-cache and skip do what they say, and flags beat config" {
	record_plugin tprof record -q -N
	has_id plugin.so
	[ ! -e .debug ]
	printf '[record]\n\tbuild-id = skip\n' >.perfconfig
	record_plugin tprof record -q
	run ! has_id plugin.so
	[ ! -e .debug ]
	between "$(share plugin_inner)" 90 100
	record_plugin tprof record -q -N
	has_id plugin.so
	record_plugin tprof -c record.build-id=cache -c buildid.dir="$PWD/elsewhere" record -q
	cmp plugin.so "elsewhere/$PWD/plugin.so/$(build_id plugin.so)/elf"
	[ ! -e .debug ]
}

@test "a bad value stops before the command runs, naming the file and the valid values" {
	printf '# mine\n[record]\nbuild-id = sometimes\n' >.perfconfig
	fails 125 "$PWD/.perfconfig: line 3: record.build-id: 'sometimes'" tprof record touch ran
	contains "$stderr" "cache, no-cache, skip"
	[ ! -e ran ]
}

@test "entries are copies in perf's layout, and each tool uses the other's" {
	need perf
	record_plugin tprof record -q
	id=$(build_id plugin.so)
	equals "$(readlink ".debug/.build-id/${id:0:2}/${id:2}")" "../..$PWD/plugin.so/$id"
	equals "$(stat -c %h ".debug/$PWD/plugin.so/$id/elf")" 1
	contains "$(perf buildid-list)" "$id"
	cp other.so plugin.so
	between "$(share plugin_inner)" 90 100
	contains "$(perf script)" plugin_inner
	rm -r .debug
	record_plugin perf record -q --no-bpf-event
	rm plugin.so
	between "$(share plugin_inner)" 90 100
}

@test "perf's hard link is replaced by a copy, and one that was overwritten is not trusted" {
	need perf
	record_plugin perf record -q --no-bpf-event
	tprof record -q -o own.data ./known plugin 100 ./plugin.so
	equals "$(stat -c %h plugin.so)" 1
	rm -r .debug
	perf record -q --no-bpf-event ./known plugin 100 ./plugin.so
	cp other.so plugin.so
	lacks "$(folded)" wrong_name
}

check_change_is_noticed() {
	between "$(share plugin_inner)" 90 100
	touch -r plugin.so other.so
	cp -p other.so plugin.so
	lacks "$(folded)" wrong_name
}

@test "a changed binary never lends its names, in any mode, with or without a build-id" {
	for style in sha1 none; do
		LINK=("-Wl,--build-id=$style")
		for flags in -N -B; do
			record_plugin tprof record -q $flags
			check_change_is_noticed
			contains "$(query '.notes[] | select(.kind == "no-symbols").message')" "$PWD/plugin.so"
		done
	done
	record_plugin tprof record -q
	check_change_is_noticed
	between "$(share plugin_inner)" 90 100
}

@test "nor does it in perf's recordings without build-ids" {
	need perf
	record_plugin perf record -q -B --no-bpf-event
	sleep 0.02
	check_change_is_noticed
}

@test "two builds at one path in one run keep their own names" {
	for style in sha1 none; do
		LINK=("-Wl,--build-id=$style")
		record_plugin true
		tprof record -q sh -c './known plugin 200 ./plugin.so; cp other.so plugin.so; ./known plugin 200 ./plugin.so; rm plugin.so'
		between "$(share '_start.*plugin_inner')" 35 60
		between "$(share '_start.*wrong_name')" 35 60
	done
}

@test "a cache that cannot be written costs only a note" {
	need_sampling
	touch .debug
	workload known
	run -0 tprof record -q ./known split 100
	contains "$output" "cannot save"
	between "$(share leaf)" 90 100
}
