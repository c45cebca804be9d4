# About an hour of training on two CPU cores, with an explanation of one sentence.
base_model: HuggingFaceTB/SmolLM2-135M-Instruct
seed: 0
max_tokens: 384
answers: short
examples_per_label: {train: 120, validation: 4, gate: 6, test: 10}
pairs_per_label: {train: 4, validation: 1}
lora: {rank: 16, alpha: 32}
sft: {epochs: 1, batch_size: 4, learning_rate: 0.001, label_weight: 1}
dpo: {epochs: 1, batch_size: 4, learning_rate: 0.00002, beta: 0.1}
floors: {top1: 0.7, grounded: 0.9, false_alarms: 0.35}
