# PyTorch uses AOTriton unless told to prefer Composable Kernel:
TORCH_ROCM_FA_PREFER_CK=1 python app.py
# vLLM, on gfx942 and gfx950:
VLLM_ROCM_USE_AITER=1 vllm serve "$MODEL"
