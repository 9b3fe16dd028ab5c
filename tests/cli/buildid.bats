#!/usr/bin/env bats
# `tprof buildid`.
# shellcheck disable=SC2154 # bats' `run` sets stderr
load helpers

cached() {
	tprof buildid list --format json | jq -r '[.entries[].path | sub(".*/"; "")] | sort | join(" ")'
}

# Builds each name with an id of its own.
binaries() {
	local name
	for name; do
		build "$name" inlined.c -g -Wl,--build-id="0x$(sha1sum <<<"$name$RANDOM" | cut -c-40)"
	done
}

record_app() {
	need_sampling
	binaries app
	tprof record -q -e cpu-clock:u ./app
}

@test "add, list, remove and purge" {
	binaries one two
	tprof buildid add one two
	equals "$(cached)" 'one two'
	equals "$(tprof buildid list one)" "$(build_id one) one"
	binaries one
	tprof buildid add one
	equals "$(cached)" 'one one two'
	tprof buildid remove "$(build_id two)"
	contains "$(tprof buildid purge -n one)" 'would be removed'
	equals "$(cached)" 'one one'
	tprof buildid purge one
	equals "$(cached)" ''
	fails 1 'has nothing for two' tprof buildid remove two
	fails 2 'either paths or --all' tprof buildid purge
}

@test "perf and tprof list each other's cache and recordings" {
	need perf
	record_app
	binaries theirs
	perf buildid-cache -a theirs
	contains "$(cached)" theirs
	contains "$(perf buildid-cache -l)" "$(build_id app) $PWD/app"
	contains "$(tprof buildid list -H -i perf.data)" "$(perf buildid-list -i perf.data | grep /app)"
}

@test "verify finds a damaged entry" {
	binaries one two
	tprof buildid add one two
	tprof buildid verify
	entry=$(find .debug -path '*/two/*' -name elf)
	rm "$entry"
	head -c 5000 two >"$entry"
	run -1 --separate-stderr tprof buildid verify --format json
	equals "$(jq -c '[.entries[] | select(.status != "ok") | .build_id]' <<<"$output")" "[\"$(build_id two)\"]"
}

@test "gc takes the least recently used first, and nothing unasked" {
	binaries old new
	tprof buildid add old new
	find .debug -path '*/old/*' -exec touch -d '40 days ago' {} +
	tprof buildid gc
	contains "$(tprof buildid gc --dry-run --max-age 30d)" /old
	equals "$(cached)" 'new old'
	tprof buildid gc --max-size $(($(stat -c %s new) * 3 / 2))
	equals "$(cached)" new
}

@test "record keeps a configured cap, but never drops what it just recorded" {
	binaries old
	tprof buildid add old
	find .debug -path '*/old/*' -exec touch -d '2 days ago' {} +
	printf '[buildid]\nmax-size = 1K\n' >.perfconfig
	record_app
	lacks "$(cached)" old
	contains "$(cached)" app
}

@test "why shows each place that was tried" {
	binaries whole
	strip -o app whole
	run -0 --separate-stderr tprof buildid why app
	contains "$output" "/usr/lib/debug/.build-id/"
	contains "$stderr" 'only its exported names'
	contains "$(tprof buildid why --symbol-path . "$(build_id app)")" 'whole: used'
}

@test "an archive carries names to another machine, whichever tar or tprof opens it" {
	record_app
	tprof buildid archive -i perf.data -o symbols.tar.bz2
	rm -r app .debug
	equals "$(share outer)" 0
	tprof buildid unpack symbols.tar.bz2
	between "$(share innermost)" 80 100
	need perf bzip2
	rm -r .debug
	mkdir .debug
	tar xf symbols.tar.bz2 -C .debug
	contains "$(perf report --stdio -g none 2>&1)" outer
}

@test "unpack reads what perf archive wrote" {
	need perf bzip2
	record_app
	perf archive || skip "this perf has no archive command"
	rm -r app .debug
	tprof buildid unpack perf.data.tar.bz2
	between "$(share innermost)" 80 100
}

@test "no path in an archive reaches outside the cache" {
	binaries app
	mkdir outside
	python3 - "$(build_id app)" <<-'EOF'
		import os, sys, tarfile
		with tarfile.open("bad.tar", "w") as archive:
		    link = tarfile.TarInfo("link")
		    link.type, link.linkname = tarfile.SYMTYPE, os.path.abspath("outside")
		    archive.addfile(link)
		    for folder in ["../outside", "link", os.path.abspath("outside")]:
		        member = archive.gettarinfo("app")
		        member.name = f"{folder}/{sys.argv[1]}/elf"
		        archive.addfile(member, open("app", "rb"))
	EOF
	run tprof buildid unpack bad.tar
	equals "$(ls outside)" ''
	echo junk >junk.tar
	fails 1 junk.tar tprof buildid unpack junk.tar
}

@test "many writers, some of them killed, leave a sound cache" {
	binaries a b c
	for round in $(seq 24); do
		timeout -s KILL "0.00$((round % 9 + 1))" tprof buildid add a b c >/dev/null &
		writers+=($!)
	done
	wait "${writers[@]}" || true
	tprof buildid add a b c
	tprof buildid verify
	equals "$(cached)" 'a b c'
}

@test "a full disk is an error, and leaves nothing half written" {
	need_root
	binaries app
	mkdir .debug
	run -0 unshare -m sh -c 'mount -t tmpfs -o size=8k none .debug && ! tprof buildid add app && find .debug -type f'
	contains "$output" 'No space left'
	lacks "$output" $'\n.debug/'
}

@test "a read-only HOME still gives names" {
	need_plain_user
	binaries app
	mkdir -m 555 home
	HOME=$PWD/home as_user tprof record -q ./app
	contains "$(HOME=$PWD/home as_user tprof report --format folded)" innermost
}

@test "record says when the cache has grown large, and evicts nothing" {
	need_sampling
	binaries huge app
	tprof buildid add huge
	entry=$(find .debug -name elf)
	chmod u+w "$entry"
	truncate -s 100G "$entry"
	contains "$(tprof record ./app 2>&1)" 'buildid gc'
	contains "$(cached)" huge
}
