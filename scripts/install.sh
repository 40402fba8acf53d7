#!/bin/sh
# Makes an environment if it is missing, and installs hitprior there: install.sh FOLDER CONSTRAINTS [EXTRA]
set -eu
venv=$1 constraints=$2 extra=${3:-}

has() { command -v "$1" >/dev/null 2>&1; }

find_python() {
    for python in python3.12 python3.13 python3; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
}

if [ ! -x "$venv/bin/python" ]; then
    python=$(find_python)
    # With its own pip, the environment stays usable where uv is absent.
    if [ -n "$python" ] && "$python" -m venv "$venv"; then
        :
    elif has uv; then
        uv venv --clear --seed --python 3.12 "$venv"
    else
        rm -rf "$venv"
        echo "hitprior needs Python 3.12 or later with its venv module, or uv, and found neither." >&2
        echo "Install one of them and run make again." >&2
        exit 1
    fi
fi

set -- --quiet --constraint "$constraints" --editable ".${extra:+[$extra]}"
echo "Installing into $venv; the first time takes a minute or two." >&2
if has uv; then
    uv pip install --python "$venv/bin/python" "$@"
else
    "$venv/bin/python" -m pip install --no-compile "$@"
fi
