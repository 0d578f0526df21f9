#!/bin/sh
# Installs Debian's PostgreSQL for `make test-scale`, unless its server programs are there.
set -eu

if ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || command -v initdb >/dev/null; then
    exit 0
fi

. "$(dirname "$0")/apt.sh"
as_root apt-get update -qq
apt_install postgresql-common
# The tests start a cluster of their own, so the package need not leave one running.
as_root mkdir -p /etc/postgresql-common/createcluster.d
echo 'create_main_cluster = false' | as_root tee /etc/postgresql-common/createcluster.d/no-main.conf >/dev/null
apt_install postgresql
