"""A model small enough to train in seconds, with a tokenizer of its own, so that tests download nothing."""

import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from profilo_pipeline.diagnosis.catalogue import bottlenecks
from profilo_pipeline.diagnosis.evidence.metrics import METRICS
from profilo_pipeline.prompting.answer import Answer

CHAT_TEMPLATE = (
    "{% for message in messages %}<|{{ message.role }}|>{{ message.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>{% endif %}"
)
RECIPE = """
base_model: {base_model}
seed: 0
max_tokens: 512
answers: bare
examples_per_label: {{train: 10, validation: 1, gate: 2, test: 2}}
pairs_per_label: {{train: 1, validation: 1}}
lora: {{rank: 16, alpha: 32}}
sft: {{epochs: 16, batch_size: 8, learning_rate: 5e-3}}
dpo: {{epochs: 1, batch_size: 4, learning_rate: 1e-4, beta: 0.1}}
floors: {{top1: 0.1, grounded: 0.1, false_alarms: 1.0}}
"""


def build(folder, model_type="llama"):
    """Returns the path of a recipe for the model."""
    texts = [Answer(name, ["x"], fix).to_json() for name, entry in bottlenecks().items() for fix in entry.fixes]
    texts += [f"{metric.label}\nhigh\nlow\nnormal\ngood\nFind the bottleneck" for metric in METRICS.values()]
    tokenizer = Tokenizer(models.BPE())
    words = pre_tokenizers.Split(Regex(r"\w+|\s"), "isolated")
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Sequence([words, as_bytes]), decoders.ByteLevel()
    special = ["<|end|>", "<|pad|>", "<|system|>", "<|user|>", "<|assistant|>"]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(
        texts,
        trainers.BpeTrainer(vocab_size=2000, special_tokens=special, initial_alphabet=alphabet, show_progress=False),
    )
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<|end|>", pad_token="<|pad|>", chat_template=CHAT_TEMPLATE
    ).save_pretrained(folder)
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        model_type,
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        bos_token_id=None,
        eos_token_id=0,
        pad_token_id=1,
    )
    model = AutoModelForCausalLM.from_config(config)
    # LoRA leaves the output layer alone, and at its usual size no logit could stand out.
    torch.nn.init.normal_(model.lm_head.weight, std=0.3)
    model.save_pretrained(folder)
    recipe = folder / "recipe.yaml"
    recipe.write_text(RECIPE.format(base_model=folder))
    return recipe
