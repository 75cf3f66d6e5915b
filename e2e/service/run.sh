#!/bin/sh
# Runs `lendeye service` as the user nobody, under a `systemd --user` of its own. Root is needed
# only to give that a control group, and namespaces with a private /run and only loopback.
# Arguments go to the test program.
set -eu
cd "$(dirname "$0")"
fail() { echo "$*" >&2; exit 1; }

[ "$(id -u)" = 0 ] || fail "These tests need root, to make a control group."
[ -x /lib/systemd/systemd ] || fail "These tests need systemd installed. It need not be running."
groups=$(findmnt -n -f -t cgroup2 -o TARGET) || fail "These tests need control groups of version 2."

dir=$(mktemp -d)
group=$groups$(sed -n 's/^0:://p' /proc/self/cgroup)/lendeye-test-$$
trap 'rm -rf "$dir"; find "$group" -depth -type d -exec rmdir {} +' EXIT
mkdir "$group"
chown -R nobody "$group"
chmod 755 "$dir"
CGO_ENABLED=0 go build -tags nodynamic -o "$dir/" ../../cmd/lendeye
go test -c -o "$dir/test" .

# shellcheck disable=SC2016 # The inner shells expand these.
sh -c 'echo $$ > "$0/cgroup.procs" && exec "$@"' "$group" \
	unshare --mount --net --cgroup --pid --fork --mount-proc sh -ec '
	ip link set lo up
	mount -t tmpfs tmpfs /sys/fs/cgroup
	mount -t cgroup2 cgroup2 /sys/fs/cgroup
	mount -t tmpfs tmpfs /run
	mkdir -p /run/systemd/system
	cd "$0"
	setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups \
		env -i PATH=/usr/bin:/bin LENDEYE_BINARY="$0/lendeye" ./test -test.v "$@"' "$dir" "$@"
