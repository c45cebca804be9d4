"""Answers of models that are loaded in this process."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from profilo_pipeline.prompting.answer import MOST_ANSWER_TOKENS
from profilo_pipeline.prompting.prompt import as_messages
from profilo_pipeline.training import models
from profilo_pipeline.training.adapters import record_of

BATCH_SIZE = 48
_BEFORE_LABEL, _AFTER_LABEL = '{"bottleneck":"', '","'


def replies(adapter: Path, prompts: Sequence[str]) -> list[str]:
    """What the served model would say: greedy decoding, with no help from a schema."""
    model = models.load_adapted(adapter).merge_and_unload().eval()
    tokenizer = models.load_tokenizer(record_of(adapter).base_model)
    by_prompt: dict[str, str] = {}
    by_length = sorted(set(prompts), key=lambda prompt: (len(prompt), prompt))
    for start in range(0, len(by_length), BATCH_SIZE):
        batch = by_length[start : start + BATCH_SIZE]
        texts = [_templated(tokenizer, prompt) for prompt in batch]
        inputs = tokenizer(texts, add_special_tokens=False, padding=True, padding_side="left", return_tensors="pt")
        with torch.inference_mode():
            output = model.generate(
                **inputs.to(model.device),
                do_sample=False,
                max_new_tokens=MOST_ANSWER_TOKENS,
                pad_token_id=tokenizer.pad_token_id,
            )
        answers = tokenizer.batch_decode(output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        by_prompt |= dict(zip(batch, answers, strict=True))
    return [by_prompt[prompt] for prompt in prompts]


def likeliest_labels(base_model: str, prompts: Sequence[str], labels: Sequence[str]) -> list[str]:
    """An untuned model does not know the answer's form, so it is given that and only has to rank the labels."""
    model, tokenizer = models.load_base(base_model).eval(), models.load_tokenizer(base_model)
    endings = [tokenizer.encode(label + _AFTER_LABEL, add_special_tokens=False) for label in labels]
    starts = (
        tokenizer.encode(_templated(tokenizer, each) + _BEFORE_LABEL, add_special_tokens=False) for each in prompts
    )
    return [labels[int(log_likelihoods(model, start, endings).argmax())] for start in starts]


def log_likelihoods(model: Any, start: list[int], endings: list[list[int]]) -> Any:
    """Of each ending after `start`, in one pass: the endings stand in a row, each masked from the others."""
    tokens, positions, owners = list(start), list(range(len(start))), [-1] * len(start)
    predictors = []
    for owner, ending in enumerate(endings):
        fed = ending[:-1]
        predictors += [len(start) - 1, *range(len(tokens), len(tokens) + len(fed))]
        tokens += fed
        positions += range(len(start), len(start) + len(fed))
        owners += [owner] * len(fed)

    def tensor(values: list[int]) -> Any:
        return torch.tensor(values, device=model.device)

    owner_of = tensor(owners)
    visible = ((owner_of[None, :] == -1) | (owner_of[None, :] == owner_of[:, None])).tril()
    mask = torch.zeros_like(visible, dtype=model.dtype).masked_fill(~visible, torch.finfo(model.dtype).min)
    with torch.inference_mode():
        logits = model(
            tensor(tokens)[None],
            position_ids=tensor(positions)[None],
            attention_mask=mask[None, None],
            logits_to_keep=tensor(predictors),
            use_cache=False,
        ).logits[0]
    targets = tensor([token for ending in endings for token in ending])
    each = logits.float().log_softmax(-1).gather(1, targets[:, None])[:, 0]
    return torch.stack([part.sum() for part in each.split([len(ending) for ending in endings])])


def _templated(tokenizer: Any, prompt: str) -> str:
    return tokenizer.apply_chat_template(as_messages(prompt), add_generation_prompt=True, tokenize=False)
