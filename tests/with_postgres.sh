#!/usr/bin/env bash
# Runs a command beside a throwaway PostgreSQL server on loopback, which KBDIALOG_POSTGRES names.
# KBDIALOG_PG_CTL is the command that controls it.
set -euo pipefail
bin="$(dirname "$(command -v initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' | tail -1)")"
if [ ! -x "$bin/initdb" ]; then
  echo "PostgreSQL's server is not installed, so its tests will skip." >&2
  exec "$@"
fi
folder="$(mktemp -d)"
password="$(python3 -c 'import secrets; print(secrets.token_hex())')"
port="$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')"
echo "$password" >"$folder/password"
owner=()
if [ "$(id -u)" = 0 ]; then # the server refuses to run as root
  chown -R postgres "$folder"
  owner=(runuser -u postgres --)
fi
server() { (cd "$folder" && "${owner[@]}" "$bin/$1" -D "$folder/data" "${@:2}" >/dev/null); }
trap 'server pg_ctl stop -m immediate || true; rm -rf "$folder"' EXIT
server initdb -U tester --pwfile password --auth scram-sha-256 -E UTF8 --locale C.UTF-8 --no-sync
server pg_ctl start -w -l log -o "-p $port -h 127.0.0.1 -k $folder -c fsync=off"
export KBDIALOG_PG_CTL="${owner[*]} $bin/pg_ctl -D $folder/data -l $folder/log"
KBDIALOG_POSTGRES="postgresql://tester:$password@127.0.0.1:$port/postgres" "$@"
