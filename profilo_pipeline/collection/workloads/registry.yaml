- name: cnn
  tags: [training]
  entrypoint: cnn.py
  tools: [pytorch-trace]
  parameters: {batch_size: 32, image_size: 128, channels: 32, dtype: float32, steps: 10}
- name: hf-finetune
  tags: [training, huggingface]
  entrypoint: hf_finetune.py
  tools: [pytorch-trace]
  parameters:
    ModelArguments: {pretrained_model_name_or_path: &model HuggingFaceTB/SmolLM2-135M-Instruct}
    SFTConfig:
      {output_dir: model, max_steps: 8, max_length: 128, per_device_train_batch_size: 2, logging_steps: 1, save_strategy: "no"}
    LoRAArguments: {r: 16, lora_alpha: 32, target_modules: all-linear, task_type: CAUSAL_LM}
- name: hf-inference
  tags: [inference, huggingface]
  entrypoint: hf_inference.py
  tools: [pytorch-trace]
  parameters: {model: *model, batch_size: 4, input_len: 64, output_len: 32, iterations: 3}
- name: vllm-latency
  tags: [inference, vllm]
  entrypoint: vllm_bench.py
  parameters:
    {benchmark: latency, model: *model, batch_size: 8, input_len: 32, output_len: 128, num_iters_warmup: 2, num_iters: 10}
- name: vllm-throughput
  tags: [inference, vllm]
  entrypoint: vllm_bench.py
  parameters: {benchmark: throughput, model: *model, input_len: 128, output_len: 128, num_prompts: 64}

# Pairs. Those tagged cpu have their bottleneck without a GPU too, and the pipeline collects those tagged default.
- &pair
  name: dataloader_stall
  tags: [pair, cpu, default]
  planted: dataloader_stall
  parameters: {fault: dataloader_stall}
  entrypoint: planted.py
  tools: [pytorch-trace]
  timeout: 600
- <<: *pair
  name: slow_attention
  tags: [pair, cpu, default]
  planted: slow_attention
  parameters: {fault: slow_attention}
- <<: *pair
  name: small_batch
  tags: [pair, cpu, default]
  planted: small_batch
  parameters: {fault: small_batch}
- <<: *pair
  name: unfused_elementwise
  tags: [pair, cpu]
  planted: unfused_elementwise
  parameters: {fault: unfused_elementwise}
- <<: *pair
  name: checkpoint_recompute
  tags: [pair, cpu]
  planted: checkpoint_recompute
  parameters: {fault: checkpoint_recompute}
- <<: *pair
  name: fp32_no_matrix_cores
  tags: [pair]
  planted: fp32_no_matrix_cores
  parameters: {fault: fp32_no_matrix_cores}
- <<: *pair
  name: gemm_misalignment
  tags: [pair]
  planted: gemm_misalignment
  parameters: {fault: gemm_misalignment}
- <<: *pair
  name: host_device_transfer
  tags: [pair]
  planted: host_device_transfer
  parameters: {fault: host_device_transfer}
- <<: *pair
  name: host_sync
  tags: [pair]
  planted: host_sync
  parameters: {fault: host_sync}
- <<: *pair
  name: launch_overhead
  tags: [pair]
  planted: launch_overhead
  parameters: {fault: launch_overhead}
- <<: *pair
  name: memory_pressure
  tags: [pair]
  planted: memory_pressure
  parameters: {fault: memory_pressure}
