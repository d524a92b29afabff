#!/usr/bin/env bash
# `dce-bench run stefka` works in an empty folder, installed from a wheel and from a git URL.
set -euo pipefail
project=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"${PYTHON:-python3}" -m venv "$scratch/env"
pip="$scratch/env/bin/pip"
"$pip" wheel --quiet --no-deps --wheel-dir "$scratch" "$project"

for source in "$scratch"/dce_bench-*.whl "git+file://$project"; do
    "$pip" install --quiet "$source"
    cd "$(mktemp -d -p "$scratch")"
    "$scratch/env/bin/dce-bench" run stefka | grep "cells are within"
    "$scratch/env/bin/dce-bench" report --format html | grep -c "<svg"
    "$pip" uninstall --quiet --yes dce-bench
done
echo "2 passed, 0 failed"
