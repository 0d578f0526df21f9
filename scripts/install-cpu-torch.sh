#!/bin/sh
# Usage: install-cpu-torch.sh PIP CONSTRAINTS
#
# PyPI's PyTorch for Linux brings gigabytes of CUDA packages, so a machine with no GPU gets the CPU build first.
set -eu
pip=$1
constraints=$2

if [ "$(uname -s)" != Linux ] || nvidia-smi >/dev/null 2>&1; then
    exit 0
fi

build="$(sed -n 's/^torch==//p' "$constraints")+cpu"
# Its dependencies come afterwards, pinned, from the usual index.
if "$pip" index versions torch | grep -qF " $build"; then
    "$pip" install --no-deps "torch==$build"
else
    "$pip" install --no-deps --index-url https://download.pytorch.org/whl/cpu "torch==$build"
fi
