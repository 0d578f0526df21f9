#!/bin/sh
# Installs Debian's Chromium for `make test-slow`, which skips its browser tests without it.
set -eu

if command -v chromium >/dev/null; then
    exit 0
fi

. "$(dirname "$0")/apt.sh"
as_root apt-get update -qq
apt_install chromium fonts-dejavu-core
