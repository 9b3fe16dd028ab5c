#!/bin/sh
# The Debian packages that tprof needs. `check` names those that a build lacks; `install` adds them all.
set -eu

# Each build package, with a header or a program that shows that it is there.
build_needs='
gcc             program:cc
pkg-config      program:pkg-config
xz-utils        program:xz
libc6-dev       stdio.h
libelf-dev      gelf.h
libdw-dev       elfutils/libdw.h
libtraceevent-dev traceevent/event-parse.h
libtracefs-dev  tracefs/tracefs.h
libiniparser-dev iniparser/iniparser.h
libzstd-dev     zstd.h
zlib1g-dev      zlib.h
liblzma-dev     lzma.h
libdeflate-dev  libdeflate.h
libdebuginfod-dev elfutils/debuginfod.h
libcurl4-openssl-dev curl/curl.h
libarchive-dev  archive.h
libjansson-dev  jansson.h
libbz2-dev      bzlib.h
libncurses-dev  curses.h
libcapstone-dev capstone/capstone.h
libiberty-dev   libiberty/demangle.h
libxxhash-dev   xxhash.h
'
test_needs='bats libcmocka-dev jq linux-perf python3 g++ lld mold libc6-dbg util-linux procps
clang clang-format clang-tidy libclang-rt-dev shellcheck debuginfod lowdown dpkg-dev openssh-client zsh curl tmux chromium dwz llvm bzip2 pyflakes3 zstd time libdevel-nytprof-perl golang-go'
x86_test_needs='libc6-dev-i386 lib32gcc-12-dev gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user'

has() {
	case $1 in
	program:cc) command -v "${CC%% *}" >/dev/null ;;
	program:*) command -v "${1#program:}" >/dev/null ;;
	*) printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | $CC -E - >/dev/null 2>&1 ;;
	esac
}

check() {
	missing=$(echo "$build_needs" | while read -r package sign; do
		[ -z "$package" ] || has "$sign" || printf ' %s' "$package"
	done)
	[ -e "${KERNEL_SOURCE:-}" ] || missing="$missing linux-source"
	[ -n "$missing" ] || return 0
	echo "error: building tprof needs these packages:$missing" >&2
	echo "hint: run 'make deps' on Debian; KERNEL_SOURCE=DIR names a kernel tree in place of linux-source" >&2
	return 1
}

install() {
	wanted="$(echo "$build_needs" | cut -d' ' -f1) $test_needs"
	[ "$(uname -m)" != x86_64 ] || wanted="$wanted $x86_test_needs"
	# Under systemd this would start a server that nobody asked for. Without it the ssh tests are skipped.
	[ -d /run/systemd/system ] || wanted="$wanted openssh-server"
	command -v npm >/dev/null || wanted="$wanted npm"
	ls /usr/src/linux-source-*.tar.* >/dev/null 2>&1 || wanted="$wanted linux-source"
	set --
	for package in $wanted; do
		[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || set -- "$@" "$package"
	done
	[ $# -gt 0 ] || return 0
	as_root='env'
	[ "$(id -u)" = 0 ] || as_root='sudo'
	$as_root apt-get update -qq
	$as_root DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# The real consumers of tprof's output, for the tests. Without them those tests are skipped.
install_node_packages() {
	web=$(dirname "$0")/../tests/web
	cmp -s "$web/package.json" "$web/node_modules/.installed" && return
	npm install --prefix "$web" --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel error &&
		cp "$web/package.json" "$web/node_modules/.installed" || echo "note: the tests that need npm packages will be skipped" >&2
}

install_arm64_libraries() {
	root=$(dirname "$0")/../build/arm64-root
	[ "$(uname -m)" = x86_64 ] && [ ! -e "$root/usr/lib/aarch64-linux-gnu/libdw.a" ] || return 0
	"$(dirname "$0")/remote/arm64-packages.sh" "$root" libdw-dev libelf-dev libtracefs-dev libtraceevent-dev libiniparser-dev \
		libiberty-dev libdeflate-dev libzstd-dev liblzma-dev libbz2-dev zlib1g-dev libcurl4-openssl-dev || echo "note: there will be no agent for arm64" >&2
}

: "${CC:=cc}"
case ${1:-} in
check) check ;;
install) install && install_node_packages && install_arm64_libraries ;;
*) echo "usage: $0 check|install" >&2 && exit 2 ;;
esac
