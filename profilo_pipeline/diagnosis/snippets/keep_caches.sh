# In a container, mount this folder: the defaults are lost when it ends.
CACHE="$HOME/gpu-caches"
export TORCHINDUCTOR_CACHE_DIR="$CACHE/inductor" TRITON_CACHE_DIR="$CACHE/triton" VLLM_CACHE_ROOT="$CACHE/vllm"
export MIOPEN_USER_DB_PATH="$CACHE/miopen" MIOPEN_CUSTOM_CACHE_DIR="$CACHE/miopen" AITER_JIT_DIR="$CACHE/aiter"
# If convolutions see ever new shapes, skip MIOpen's search, at some cost in kernel speed:
# export MIOPEN_FIND_MODE=2
