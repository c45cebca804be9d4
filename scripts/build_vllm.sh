#!/usr/bin/env bash
# Builds vLLM for an x86-64 CPU from its source release, in an environment of its own: scripts/build_vllm.sh FOLDER
# FOLDER/vllm, which starts it, is written last. After a failure, run this again.
set -euo pipefail

version=0.16.0
sha256=1f684bb31fbef59d862e2fe666e23a41f1d39d93f86215ce1ce1db89a8f5665b
# The release leaves most of its requirements open, and later ones break it.
packages_until=2026-03-01

fail() { echo "$0: $*" >&2; exit 1; }
(($# == 1)) || fail "name the folder to build in"
grep -qw avx2 /proc/cpuinfo 2>/dev/null || fail "this build needs Linux on an x86-64 CPU with AVX2"
command -v g++ >/dev/null || fail "this build needs g++ (on Debian: apt-get install g++)"
command -v micromamba >/dev/null || fail "this build needs micromamba on PATH, to get Python and PyTorch from conda-forge.
See https://mamba.readthedocs.io. If you have a vLLM already, set PROFILO_VLLM (for tests, TEST_VLLM) to its vllm program."

mkdir -p "$1"
folder=$(cd "$1" && pwd)
env=$folder/env
source=$(mktemp -d)
trap 'rm -rf "$source"' EXIT

micromamba create --yes --quiet --prefix "$env" --override-channels --channel conda-forge \
    python=3.11 'pytorch=2.10.0=cpu_mkl*' 'torchvision=0.25.0=cpu*' libnuma pip
export PATH=$env/bin:$PATH UV_NATIVE_TLS=1
pip install --quiet uv
install() { uv pip install --quiet --python "$env/bin/python" --exclude-newer $packages_until "$@"; }
install numba==0.61.2 'cmake<4' ninja setuptools==77.0.3 setuptools-scm wheel jinja2 regex

cd "$source"
# pip checks the version that setup.py reports against the one it asked for.
VLLM_VERSION_OVERRIDE=$version VLLM_TARGET_DEVICE=empty \
    pip download --quiet --no-deps --no-binary vllm --no-build-isolation vllm==$version
echo "$sha256  vllm-$version.tar.gz" | sha256sum --check --quiet
tar xf vllm-$version.tar.gz
cd vllm-$version
install -r requirements/common.txt
# This file has no branch for AVX2, and the one for Arm is plain C++.
sed -i 's/#elif defined(__aarch64__)/#else/' csrc/cpu/mla_decode.cpp
# Only a part of a batch may have a schema, as beside a follow-up question. This then asks for pinned memory, which a CPU
# lacks, and gives a tensor to a kernel that takes a list.
sed -i 's/pin_memory=True/pin_memory=False/; s/index_tensor = index_tensor.to(.*/index_tensor = out_indices/' \
    vllm/v1/structured_output/utils.py

echo "Compiling vLLM $version; this takes minutes." >&2
# No version override here: vLLM picks its platform by the "+cpu" that setup.py adds.
# Without AVX-512, the build clones nothing.
CPATH=$env/include LIBRARY_PATH=$env/lib CMAKE_PREFIX_PATH=$env CMAKE_BUILD_TYPE=Release MAX_JOBS=${MAX_JOBS:-2} \
    VLLM_TARGET_DEVICE=cpu VLLM_CPU_DISABLE_AVX512=true \
    pip install --no-deps --no-build-isolation .
cd "$folder"
python -c 'import vllm._C; from vllm.platforms import current_platform; assert current_platform.is_cpu()'

cat >vllm.draft <<'WRAPPER'
#!/bin/sh
bin=$(dirname "$(readlink -f "$0")")/env/bin
export PATH="$bin:$PATH" VLLM_CPU_KVCACHE_SPACE="${VLLM_CPU_KVCACHE_SPACE:-2}"
export VLLM_CPU_OMP_THREADS_BIND="${VLLM_CPU_OMP_THREADS_BIND:-nobind}"
exec "$bin/vllm" "$@" --dtype float32 --enforce-eager
WRAPPER
chmod +x vllm.draft
mv vllm.draft vllm
