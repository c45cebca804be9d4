# Once under your usual load, so that AITER records the shapes that it has no tuned kernel for:
AITER_TUNE_GEMM=1 vllm serve "$MODEL"
# Then, in AITER's checkout:
python3 gradlib/gradlib/gemm_tuner.py --tuned_file aiter/configs/bf16_tuned_gemm.csv --input_file aiter/configs/bf16_untuned_gemm.csv
# In newer releases the tuner is csrc/gemm_a16w16/gemm_tuner.py.
