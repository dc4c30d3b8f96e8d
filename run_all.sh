#!/usr/bin/env bash
set -euo pipefail

usage='usage: bash run_all.sh [smoke|quick|overnight|paper] [FIGURE...] [flags]
       bash run_all.sh test [pytest flags]
       bash run_all.sh setup

Makes .venv and installs into it if needed, then reproduces both papers (default: quick).
Flags go to `python -m replication.reproduce`; `bash run_all.sh quick --help` lists them.
Set PYTHON to choose the interpreter, and VENV to keep the environment elsewhere.'

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=${VENV:-$root/.venv}

fail() {
    echo "error: $1" >&2
    exit "$2"
}

find_python() {
    for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11}; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    fail "Python 3.11 or newer is needed; install it, or name it in PYTHON" 2
}

set_up() {
    local wanted python
    wanted="$root $(cat "$root/requirements.txt" "$root/pyproject.toml" | cksum)"
    [[ -f $venv/.installed && $(<"$venv/.installed") == "$wanted" ]] && return
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        python=$(find_python)
        "$python" -m venv "$venv" >&2 ||
            fail "could not make $venv; on Debian or Ubuntu, install python3-venv" 1
    fi
    echo "Installing into $venv; the first time takes a few minutes." >&2
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --requirement "$root/requirements.txt" --editable "$root" >&2 ||
        fail "the install failed; mend what pip reports above, then run this again" 1
    echo "$wanted" >"$venv/.installed"
}

mode=quick
case ${1:-} in
-h | --help) echo "$usage" && exit ;;
smoke | quick | overnight | paper | test | setup) mode=$1 && shift ;;
'' | -* | dyck-* | agreement-*) ;;
*) fail "expected smoke, quick, overnight, paper, test or setup, not '$1'" 2 ;;
esac

set_up
case $mode in
setup) echo "Ready. Activate it with: source $(printf %q "$venv/bin/activate")" ;;
test) cd "$root" && exec "$venv/bin/python" -m pytest "$@" ;;
# -P keeps a models.py in the working folder from hiding ours.
*) exec "$venv/bin/python" -P -m replication.reproduce --scale "$mode" "$@" ;;
esac
