#!/bin/sh
# Installs those of tesseract, redis, pip, chromium, ffmpeg and libreoffice that are named and missing.
set -eu

has() { command -v "$1" >/dev/null; }

present() {
	case $1 in
	tesseract) [ "$(tesseract --list-langs 2>&1 | grep -cx -e eng -e chi_sim)" = 2 ] ;;
	pip) python3 -m pip --version >/dev/null 2>&1 ;;
	libreoffice) has soffice ;;
	redis) has valkey-server || has redis-server ;;
	*) has "$1" ;;
	esac
}

# packages MANAGER NEED prints the packages that meet a need.
packages() {
	case $1:$2 in
	apt-get:tesseract) echo tesseract-ocr tesseract-ocr-eng tesseract-ocr-chi-sim ;;
	dnf:tesseract) echo tesseract tesseract-langpack-eng tesseract-langpack-chi_sim ;;
	pacman:tesseract) echo tesseract tesseract-data-eng tesseract-data-chi_sim ;;
	brew:tesseract) echo tesseract tesseract-lang ;;
	apt-get:pip | dnf:pip) echo python3-pip ;;
	pacman:pip) echo python-pip ;;
	brew:pip) echo python ;;
	apt-get:libreoffice | dnf:libreoffice) echo libreoffice-writer libreoffice-calc libreoffice-impress ;;
	pacman:libreoffice) echo libreoffice-still ;;
	apt-get:redis) echo redis-server ;;
	*:redis) echo valkey ;;
	*) echo "$2" ;;
	esac
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif has sudo; then
		sudo "$@"
	else
		echo "There is no sudo here. Run this as root, then try again: $*" >&2
		return 1
	fi
}

missing=
for need; do present "$need" || missing="$missing $need"; done
[ -n "$missing" ] || exit 0

for manager in apt-get dnf pacman brew ''; do has "$manager" && break; done
if [ -z "$manager" ]; then
	echo "Found none of apt-get, dnf, pacman and brew. Install these, then try again:$missing" >&2
	echo "Tesseract needs its eng and chi_sim languages." >&2
	exit 1
fi

# shellcheck disable=SC2046 # One argument for each package.
set -- $(for need in $missing; do packages "$manager" "$need"; done)
echo "Installing with $manager: $*"
case $manager in
apt-get)
	# One unreachable source must not stop an install from the others.
	as_root apt-get update -qq || true
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
	;;
dnf) as_root dnf install -y "$@" ;;
pacman) as_root pacman -S --needed --noconfirm "$@" ;;
brew) brew install "$@" ;;
esac

for need in $missing; do
	present "$need" || { echo "$need is still missing after the install. Check that it is on PATH." >&2; exit 1; }
done
