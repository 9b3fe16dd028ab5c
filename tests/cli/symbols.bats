#!/usr/bin/env bats
# Where names come from.
# shellcheck disable=SC2154 # bats' `run` sets stderr
load helpers

INLINED='main;outer;middle;innermost$'

record() {
	need_sampling
	tprof record -q -F 4000 -e cpu-clock:u "$@" >/dev/null
}

# Records ./app, stripped. Its symbols are left in hidden/app.debug, and the whole of it in hidden/app.
record_stripped() {
	mkdir hidden
	build hidden/app inlined.c -g
	objcopy --only-keep-debug hidden/app hidden/app.debug
	strip -o app hidden/app
	record ./app
}

has_inlines() {
	between "$(share "$INLINED" "$@")" 80 100
}

# Describes hidden/app in a Breakpad store, with one inlined call over all of `outer`.
make_store() {
	local id folder start size
	id=$(python3 -c 'import sys, uuid; print(uuid.UUID(bytes_le=bytes.fromhex(sys.argv[1])[:16]).hex.upper() + "0")' "$(build_id app)")
	read -r start size _ < <(nm -S hidden/app | grep ' outer$')
	folder=store/app/$id
	mkdir -p "$folder"
	printf 'MODULE Linux x86_64 %s app\nFILE 0 /src/a.c\nFILE 1 /src/b.h\nINLINE_ORIGIN 0 helper(int)\nFUNC %x %x 0 ns::outer(char const*)\nINLINE 0 16 0 0 %x %x\n%x %x 42 1\n' \
		"$id" "0x$start" "0x$size" "0x$start" "0x$size" "0x$start" "0x$size" >"$folder/app.sym"
}

has_breakpad_names() {
	between "$(share 'ns::outer;helper$' "$@")" 90 100
}

@test "inlined frames and source lines, whatever form the debug info has" {
	for flags in -gdwarf-5 -gdwarf-4 -gdwarf-3 '-g -gz' '-g -Wl,--compress-debug-sections=zstd' '-g -gsplit-dwarf' '-gdwarf-4 -gsplit-dwarf' '-g -flto' '-g -no-pie' '-g -gdwarf64'; do
		echo "with $flags"
		# shellcheck disable=SC2086 # several flags
		build app inlined.c $flags
		record ./app
		has_inlines
		between "$(share 'main;outer$' --no-inline)" 90 100
		contains "$(tprof report -q --sort srcline --percent-limit 50)" inlined.c:4
	done
}

@test "clang's debug info, which has no address table" {
	need clang
	for flags in -g -gsplit-dwarf; do
		clang -O2 -g "$flags" -c "$TESTS/workloads/inlined.c"
		clang -o app inlined.o
		record ./app
		has_inlines
	done
}

@test "script gives the line of each inlined call" {
	build app inlined.c -g
	record ./app
	contains "$(tprof script -F ip,sym,srcline | grep -o 'inlined.c:[0-9]*' | xargs)" 'inlined.c:4 inlined.c:9 inlined.c:16 inlined.c:21'
}

@test "debug info that dwz shares between files" {
	need dwz
	build app inlined.c -g
	cp app twin
	dwz -m "$PWD/shared.debug" app twin
	record ./app
	has_inlines
}

@test "a debuglink is followed, and its file outlives the build folder" {
	record_stripped
	equals "$(share outer)" 0
	objcopy --add-gnu-debuglink=hidden/app.debug app
	mv hidden/app.debug .
	has_inlines
	record ./app
	rm app app.debug
	has_inlines
}

@test "MiniDebugInfo" {
	mkdir hidden
	build hidden/app inlined.c
	objcopy --only-keep-debug hidden/app mini
	xz mini
	strip -o app hidden/app
	objcopy --add-section .gnu_debugdata=mini.xz app
	record ./app
	between "$(share 'main;outer$')" 90 100
}

@test "a stripped copy in the cache does not hide a build folder" {
	record_stripped
	run --separate-stderr tprof report
	contains "$stderr" app
	contains "$stderr" hint:
	has_inlines --symbol-path hidden
	rm hidden/app
	mv hidden/app.debug hidden/renamed
	printf '[symbols]\npath = %s\n' "$PWD/hidden" >.perfconfig
	has_inlines
}

@test "a file with another build-id is never used, and both ids are shown" {
	build app inlined.c -g
	recorded=$(build_id app)
	record ./app
	rm -r .debug
	build app known.c -g
	run --separate-stderr tprof report
	lacks "$output" outer
	contains "$stderr" "$recorded"
	contains "$stderr" "$(build_id app)"
}

@test "a Breakpad store gives names, inlines and lines" {
	record_stripped
	make_store
	has_breakpad_names --symbol-path store
	contains "$(tprof report -q --symbol-path store --sort srcline)" b.h:42
	sed -i 's/$/\r/' store/app/*/app.sym
	has_breakpad_names --symbol-path store
}

@test "a Breakpad server may redirect, compress or be busy, and is asked once" {
	record_stripped
	make_store
	start_server server.py
	for manner in plain redirect busy; do
		has_breakpad_names --symbol-server "$URL/$manner"
		: >requests
		has_breakpad_names --symbol-server "$URL/$manner"
		equals "$(grep -c /app/ requests)" 0
		find .debug -name '*.sym' -delete -o -name breakpad -delete
	done
}

@test "a cut or wrong download is not kept, and a miss is remembered" {
	record_stripped
	make_store
	start_server server.py
	for manner in cut page empty; do
		equals "$(share outer --symbol-server "$URL/$manner")" 0
	done
	equals "$(share outer --symbol-server "$URL/empty")" 0
	equals "$(grep -c /empty/app/ requests)" 1
	contains "$(tprof buildid why --symbol-server "$URL/cut" app)" 'download failed'
	equals "$(share outer)" 0
}

@test "silent servers get a note, and are then left alone" {
	record_stripped
	start_server server.py
	export DEBUGINFOD_URLS=$URL/silent
	run -0 --separate-stderr tprof report --symbol-server "$URL/silent/too"
	contains "$stderr" "$URL/silent did not answer"
	contains "$stderr" "$URL/silent/too did not answer"
	run -0 --separate-stderr tprof report --symbol-server "$URL/silent/too"
	contains "$stderr" 'did not answer'
}

@test "a real debuginfod supplies what is missing" {
	need debuginfod
	record_stripped
	port=$(free_port)
	start debuginfod -d :memory: -p "$port" -F hidden 2>/dev/null
	wait_until curl -sfo /dev/null "http://127.0.0.1:$port/buildid/$(build_id app)/debuginfo"
	DEBUGINFOD_URLS=http://127.0.0.1:$port has_inlines
	kill "$PID"
	has_inlines
}

@test "a library that is mapped straight from an APK" {
	need_sampling
	build libhot.so inlined.c -g -shared -fPIC
	python3 -B "$TESTS/cli/fixtures.py" apk "$PWD/base.apk" libhot.so "$(nm libhot.so | awk '$3 == "outer" { print $1 }')" >perf.data
	rm libhot.so
	contains "$(tprof report -q --symfs /)" outer
}

@test "node's generated code is named from its map or its dump, which may then go" {
	need node
	echo 'function churn(x) { for (let i = 0; i < 1e5; i++) x = (x * 31 + i) % 1001; return x }
		for (let x = 1, end = Date.now() + 500; Date.now() < end;) x = churn(x);
		require("fs").writeFileSync("pid", "" + process.pid)' >hot.js
	for flag in --perf-basic-prof --perf-prof; do
		record node "$flag" hot.js
		rm -f "/tmp/perf-$(<pid).map" jit-*.dump
		between "$(share churn)" 50 100
	done
}

@test "java's generated code is named" {
	need java javac
	javac -d . "$TESTS/workloads/Hot.java"
	record sh -c 'echo $$ >pid; exec java -XX:-Inline -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Hot'
	rm -f "/tmp/perf-$(<pid).map"
	between "$(share 'Hot.churn')" 40 100
}

@test "names survive a container's mount and pid namespaces" {
	need_root
	mkdir inside
	build app inlined.c -g
	record unshare -mpf --mount-proc sh -c 'mount -t tmpfs none inside && mv app inside && inside/app && sleep 0.1'
	[ ! -e inside/app ]
	has_inlines
}

@test "so do the names of generated code in a container" {
	need_root
	need node
	echo 'function churn(x) { for (let i = 0; i < 1e5; i++) x = (x * 31 + i) % 1001; return x }
		for (let x = 1, end = Date.now() + 800; Date.now() < end;) x = churn(x)' >hot.js
	record unshare -mpf --mount-proc sh -c 'mount -t tmpfs none /tmp && node --perf-basic-prof --no-logfile-per-isolate --logfile=/dev/null -' <hot.js
	between "$(share churn)" 50 100
}

@test "a vmlinux names another machine's kernel" {
	printf '.globl _text\n.text\n_text: .skip 0x1200\n.type far_away, %%function\nfar_away: .skip 0x100\n.size far_away, 0x100\n' >kernel.s
	gcc -nostdlib -static -Wl,-Ttext=0xffffffff80000000,-e,_text -o vmlinux kernel.s
	fixture located /absent 0
	lacks "$(tprof report -q -i located.data)" far_away
	contains "$(tprof report -q -i located.data -k vmlinux)" far_away
}

@test "unpacked debug info is kept in the cache, and made again if it is not the file's" {
	need_sampling
	for n in $(seq 4000); do echo "struct padding$n { int first$n, second$n; } padding$n;"; done >padding.c
	build app inlined.c -g -gz padding.c
	tprof record -q ./app
	expected=$(folded)
	contains "$expected" ';inner'
	kept=$(echo .debug/"$PWD"/app/*/dwarf)
	cp "$kept" sound
	equals "$(folded)" "$expected"
	for damage in 'truncate -s 5000' 'truncate -s 0' 'shred -x -n 1'; do
		$damage "$kept"
		equals "$(folded)" "$expected"
		cmp "$kept" sound
	done
	tprof buildid purge --all
	equals "$(folded)" "$expected"
	equals "$(find .debug -name dwarf)" ''
}

@test "record itself says how to get names for generated code" {
	need node
	need_sampling
	run -0 tprof record node -e 'for (let i = 0, sum = 0; i < 3e8; i++) sum ^= i'
	contains "$output" --perf-basic-prof
}
