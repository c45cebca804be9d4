# An hour of training on two CPU cores, with an explanation of one sentence.
base_model: HuggingFaceTB/SmolLM2-135M-Instruct
seed: 0
max_tokens: 768
answers: short
examples_per_label: {train: 420, validation: 8, gate: 3, test: 8}
pairs_per_label: {train: 3, validation: 1}
own_mistakes: 160
lora: {rank: 16, alpha: 96, first_layer: 8}
sft: {epochs: 1, batch_size: 8, optimizer: muon, learning_rate: 0.0008, label_weight: 2, whole_answers: 0.15}
dpo: {epochs: 1, batch_size: 4, learning_rate: 0.00002, beta: 0.1}
floors: {top1: 0.7, grounded: 0.9, false_alarms: 0.35}
