#!/bin/sh
# runtime.sh OS_ARCH... puts ONNX Runtime for each platform, with its licences, into
# bin/extras/OS_ARCH. It comes from its makers' Python package.
set -eu
cd "$(dirname "$0")/.."
scripts/need.sh pip

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for platform; do
	version=1.32.0
	case $platform in
	linux_amd64) tag=manylinux_2_28_x86_64 name=libonnxruntime.so ;;
	linux_arm64) tag=manylinux_2_28_aarch64 name=libonnxruntime.so ;;
	darwin_amd64) tag=macosx_14_0_x86_64 name=libonnxruntime.dylib version=1.23.2 ;; # the last for Intel Macs
	darwin_arm64) tag=macosx_14_0_arm64 name=libonnxruntime.dylib ;;
	windows_amd64) tag=win_amd64 name=onnxruntime.dll ;;
	windows_arm64) tag=win_arm64 name=onnxruntime.dll ;;
	*) echo "There is no ONNX Runtime for $platform." >&2 && exit 1 ;;
	esac
	python3 -m pip install --quiet --no-deps --no-compile --only-binary :all: --python-version 3.12 --platform "$tag" \
		--root-user-action ignore --target "$scratch/$platform" "onnxruntime==$version"
	from=$scratch/$platform/onnxruntime to=bin/extras/$platform
	mkdir -p "$to"
	cp "$from/capi/${name%.*}".* "$to/$name" # the one file, whose name may hold its version
	cat "$from/LICENSE" "$from/ThirdPartyNotices.txt" >"$to/ONNXRUNTIME_NOTICES.txt"
done
