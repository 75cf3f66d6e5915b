#!/bin/sh
# Checks what `make dist` left in dist/. Then runs the demo, from another folder,
# on the archive's binary, on `go install` of the last commit by its URL, and on the
# installed .deb. That last step needs dpkg and root, and removes the package again.
set -eu
cd "$(dirname "$0")/.."
dist=$PWD/dist arch=$(go env GOARCH) os=$(go env GOOS)

fail() { echo "$*" >&2; exit 1; }

scratch=$(mktemp -d) installed=
trap 'rm -rf "$scratch"; [ -z "$installed" ] || dpkg --purge lendeye' EXIT
trap 'exit 130' INT TERM

# try WAY BINARY runs the demo on a binary.
try() {
	(cd "$scratch" && ./demo "$2" >demo.log 2>&1) || fail "$1: $(cat "$scratch/demo.log")"
	echo "ok  $1: $("$2" version)"
}

[ -f "$dist/checksums.txt" ] || fail "There is nothing in dist/. Run make dist first."
for platform in linux darwin windows; do
	for processor in amd64 arm64; do
		set -- "$dist"/lendeye_*_"${platform}_$processor".[tz]*
		case $1 in *.zip) listing=$(unzip -Z1 "$1") ;; *) listing=$(tar -tzf "$1") ;; esac
		for file in 'lendeye\(.exe\)*' 'lendeye-ocr\(.exe\)*' '\(lib\)*onnxruntime\.[a-z]*' \
			LICENSE ONNXRUNTIME_NOTICES.txt THIRD_PARTY_NOTICES.txt completions/lendeye.bash; do
			echo "$listing" | grep -q "/$file\$" || fail "$1 lacks $file"
		done
	done
done
echo "ok  six archives, each with the OCR worker and its runtime, licence, notices and completions"

CGO_ENABLED=0 go build -o "$scratch/" ./internal/demo

# A package has to bring the worker and the runtime, so it is given only the weights.
weights=$(bin/lendeye setup | sed -n 's/^Weights: //p')
only_weights() {
	LENDEYE_MODELS=$(mktemp -d "$scratch/models.XXXXXX") && export LENDEYE_MODELS
	ln -s "$weights"/PP-OCR* "$LENDEYE_MODELS"
}

tar -xzf "$dist"/lendeye_*_"${os}_$arch".tar.gz -C "$scratch" --strip-components 1
grep -q 'GNU LESSER GENERAL PUBLIC LICENSE' "$scratch/THIRD_PARTY_NOTICES.txt" || fail "The notices lack the LGPL."
if [ "$os" = linux ] && ldd "$scratch/lendeye" >/dev/null 2>&1; then fail "The archive's binary is not static."; fi
only_weights
try archive "$scratch/lendeye"

# Git answers for the module's URL from this clone, so only what is committed gets built.
module=$(go list -m) commit=$(git rev-parse HEAD)
git clone --quiet --bare . "$scratch/origin.git"
git -C "$scratch/origin.git" branch --force test-dist "$commit"
(cd "$scratch" && GOBIN=$scratch/gobin GOPRIVATE=${module%/*} GIT_CONFIG_COUNT=1 \
	GIT_CONFIG_KEY_0="url.file://$scratch/origin.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
	GIT_ALLOW_PROTOCOL=file go install "$module/cmd/...@$commit")
"$scratch/gobin/lendeye" setup >/dev/null 2>"$scratch/setup.log" || fail "setup: $(cat "$scratch/setup.log")"
try "go install" "$scratch/gobin/lendeye"

if ! command -v dpkg >/dev/null || [ "$(id -u)" != 0 ]; then
	echo "skipped  .deb: installing it needs dpkg and root"
elif dpkg --status lendeye >/dev/null 2>&1; then
	echo "skipped  .deb: it would replace the lendeye package that is installed"
else
	set -- "$dist"/lendeye_*_linux_"$arch".deb
	dpkg --field "$1" Depends | grep -q tesseract-ocr || fail "$1 does not depend on Tesseract."
	for program in ffmpeg libreoffice; do
		dpkg --field "$1" Suggests | grep -q $program || fail "$1 does not suggest $program."
	done
	installed=yes
	dpkg --install "$1" >/dev/null
	only_weights
	try .deb /usr/bin/lendeye
fi
