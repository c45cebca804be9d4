# Releases before 0.13 take VLLM_TORCH_PROFILER_DIR=profile instead of the option.
vllm serve "$MODEL" --profiler-config '{"profiler": "torch", "torch_profiler_dir": "profile"}' &
vllm bench serve --model "$MODEL" --dataset-name random --num-prompts 8 --random-output-len 16 --profile
