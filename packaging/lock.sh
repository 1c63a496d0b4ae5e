#!/bin/sh
# Writes constraints.txt with uv. Add --upgrade to renew every pin, then run .ci/run.
set -eu
cd "$(dirname "$0")/.."
pins=packaging/constraints.txt

# Later versions of Numba have no wheels for Intel Macs, which must not hold NumPy back elsewhere.
printf '%s\n' \
    "numba<0.63; sys_platform == 'darwin' and platform_machine == 'x86_64'" \
    "numpy>=2.4; sys_platform != 'darwin' or platform_machine != 'x86_64'" |
    uv pip compile pyproject.toml --constraint - --output-file $pins --quiet \
        --extra bundle --extra dask --extra lint --extra test \
        --universal --python-version 3.11 --only-binary :all: \
        --no-annotate --custom-compile-command "sh packaging/lock.sh" "$@"

# Each Qt drops older systems, and no marker tells the C library's version. So Qt's pin is a
# ceiling, and pip takes the newest wheel that fits.
sed -E 's/^(pyside6-essentials|shiboken6)==/\1<=/' $pins >$pins.new
# The benchmarks' peers are pinned alone, as PyTorch would bring all of CUDA into the lock.
printf '%s\n' jax==0.10.2 torch==2.13.0 >>$pins.new
mv $pins.new $pins
