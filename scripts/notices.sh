#!/bin/sh
# Prints the third-party notices: notices/, then the licence files of Go and of
# every module that a release links on any platform.
set -eu
cd "$(dirname "$0")/.."

# linked TEMPLATE prints a template for each linked package of another module.
linked() {
	for os in linux darwin windows; do
		for arch in amd64 arm64; do
			CGO_ENABLED=0 GOOS=$os GOARCH=$arch go list -tags nodynamic -deps \
				-f "{{if and .Module (not .Module.Main)}}$1{{end}}" ./cmd/... || exit
		done
	done
}

section() {
	printf '\n\n%s\n%s\n\n' ================================================================================ "$1"
	cat "$2"
}

modules=$(linked '{{.Module.Path}} {{.Module.Version}} {{.Module.Dir}}')
embedded=$(linked '{{.Module.Path}} {{.Module.Version}} {{.EmbedFiles}}')

# A module's own licence says nothing of what its WebAssembly was compiled from.
echo "$embedded" | grep -F .wasm | while read -r path version _; do
	grep -qwF "$path $version" notices/bundled.txt && continue
	echo "$path $version embeds WebAssembly. Check what is in it, and say so in notices/bundled.txt." >&2
	exit 1
done

cat notices/bundled.txt
for file in notices/licences/*.txt; do section "$(basename "$file" .txt)" "$file"; done

# Homebrew and Debian keep Go's licence outside GOROOT; x/sync has the same one.
section "Go $(go env GOVERSION)" "$(go list -m -f '{{.Dir}}' golang.org/x/sync)/LICENSE"

echo "$modules" | LC_ALL=C sort -u | while read -r path version folder; do
	files=$(cd "$folder" && find . -name testdata -prune -o -type f ! -name '*.go' \( -iname 'licen[cs]e*' \
		-o -name icu-license.html -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS -o -path '*/gofont/ttfs/README' \) -print)
	if [ -z "$files" ]; then
		echo "$path $version has no licence file. Find its terms before it is shipped." >&2
		exit 1
	fi
	echo "$files" | LC_ALL=C sort | while read -r file; do section "$path $version: ${file#./}" "$folder/$file"; done
done
