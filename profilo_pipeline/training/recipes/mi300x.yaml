# For one MI300X or more, in bf16: fuller explanations, and the fix adapted to the user's code.
# These values are a starting point: the recipe has never run on an AMD GPU.
base_model: Qwen/Qwen2.5-Coder-7B-Instruct
seed: 0
max_tokens: 3072
answers: full
examples_per_label: {train: 1000, validation: 20, gate: 30, test: 40}
pairs_per_label: {train: 100, validation: 8}
lora: {rank: 64, alpha: 128}
sft: {epochs: 1, batch_size: 16, learning_rate: 0.0002}
dpo: {epochs: 1, batch_size: 8, learning_rate: 0.000005, beta: 0.1}
own_mistakes: 2000
# A batch of the longest examples would not fit in 192 GB without it.
recompute_activations: true
floors: {top1: 0.85, grounded: 0.98, false_alarms: 0.1}
