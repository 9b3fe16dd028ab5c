#!/bin/sh
# usage: arm64-packages.sh FOLDER PACKAGE...
# Unpacks Debian's arm64 packages into a folder. It needs no root, and leaves the system's apt alone.
set -eu
mkdir -p "$1/apt/lists/partial" "$1/apt/debs"
root=$(realpath "$1")
shift
touch "$root/apt/status"
foreign() {
	program=$1
	shift
	"$program" -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
		-o Dir::State="$root/apt" -o Dir::State::status="$root/apt/status" -o Dir::Cache="$root/apt" "$@"
}
cd "$root/apt/debs"
foreign apt-get update
for package; do
	shift
	[ "$package" != linux-image-arm64 ] || package=$(foreign apt-cache depends "$package" | awk '/Depends/ { print $2; exit }')
	set -- "$@" "$package"
done
foreign apt-get download "$@"
for file in *.deb; do
	dpkg-deb -x "$file" "$root"
	rm "$file"
done
