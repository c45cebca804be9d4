"""Answers of a model that is loaded in this process."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import torch
from transformers import DynamicCache

from profilo_pipeline.diagnosis.catalogue import bottlenecks
from profilo_pipeline.prompting.prompt import as_messages

BATCH_SIZE = 32
_BEFORE_LABEL, _AFTER_LABEL = '{"bottleneck":"', '","'


class Reply(msgspec.Struct, frozen=True):
    text: str
    likeliest: list[str]  # the three labels that the model would soonest begin its answer with
    seconds: float  # its part of its batch's


def replies(model: Any, tokenizer: Any, prompts: Sequence[str], most_tokens: int) -> Iterator[tuple[str, Reply]]:
    """What a server would say: greedy decoding, with no help from a schema. With no tokens, only the ranking."""
    labels = list(bottlenecks())
    endings = _telling_starts([tokenizer.encode(label + _AFTER_LABEL, add_special_tokens=False) for label in labels])
    opening = tokenizer.encode(_BEFORE_LABEL, add_special_tokens=False)
    texts = {
        prompt: tokenizer.apply_chat_template(as_messages(prompt), add_generation_prompt=True, tokenize=False)
        for prompt in prompts
    }
    by_length = sorted(texts, key=lambda prompt: (len(tokenizer.tokenize(texts[prompt])), prompt))
    for start in range(0, len(by_length), BATCH_SIZE):
        batch, began = by_length[start : start + BATCH_SIZE], time.perf_counter()
        inputs = tokenizer(
            [texts[prompt] for prompt in batch],
            add_special_tokens=False,
            padding=True,
            padding_side="left",
            return_tensors="pt",
        ).to(model.device)
        with torch.inference_mode():
            scores, cache = log_likelihoods(model, inputs["input_ids"], inputs["attention_mask"], opening, endings)
            said = _generate(model, tokenizer, inputs, cache, most_tokens) if most_tokens else [""] * len(batch)
        seconds = (time.perf_counter() - began) / len(batch)
        for prompt, text, best in zip(batch, said, scores.topk(3).indices.tolist(), strict=True):
            yield prompt, Reply(text, [labels[at] for at in best], seconds)


def log_likelihoods(
    model: Any, ids: Any, present: Any, opening: list[int], endings: list[list[int]]
) -> tuple[Any, Any]:
    """Of each ending after each prompt and `opening`, with the cache of the pass.

    One pass does it all: the endings stand in a row, each masked from the others.
    """
    batch, length = ids.shape
    extra, offsets, owners = list(opening), list(range(len(opening))), [-1] * (length + len(opening))
    predictors = []
    for owner, ending in enumerate(endings):
        fed = ending[:-1]
        predictors += [len(opening) - 1, *range(len(extra), len(extra) + len(fed))]
        extra += fed
        offsets += range(len(opening), len(opening) + len(fed))
        owners += [owner] * len(fed)

    def tensor(values: list[int]) -> Any:
        return torch.tensor(values, device=model.device)

    owner_of, added = tensor(owners), tensor(extra).expand(batch, -1)
    visible = ((owner_of[None, :] == -1) | (owner_of[None, :] == owner_of[:, None])).tril()
    visible = visible & torch.cat([present, torch.ones_like(added)], 1).bool()[:, None, :]
    mask = torch.zeros_like(visible, dtype=model.dtype).masked_fill(~visible, torch.finfo(model.dtype).min)
    positions = torch.cat([(present.cumsum(1) - 1).clamp(0), present.sum(1, keepdim=True) + tensor(offsets)], 1)
    kept, which = tensor(predictors).unique(return_inverse=True)
    cache = DynamicCache()
    logits = model(
        torch.cat([ids, added], 1),
        position_ids=positions,
        attention_mask=mask[:, None],
        logits_to_keep=length + kept,
        cache=cache,
        use_cache=True,
    ).logits
    each = logits.float().log_softmax(-1)[:, which, tensor([token for ending in endings for token in ending])]
    return torch.stack([part.sum(1) for part in each.split([len(ending) for ending in endings], 1)], 1), cache


def _generate(model: Any, tokenizer: Any, inputs: Any, cache: Any, most_tokens: int) -> list[str]:
    length = inputs["input_ids"].shape[1]
    # The ranking has read the prompts already.
    cache.crop(length - 1 - cache.get_seq_length())
    output = model.generate(
        **inputs,
        cache=cache,
        do_sample=False,
        repetition_penalty=1.0,
        max_new_tokens=most_tokens,
        pad_token_id=tokenizer.pad_token_id,
    )
    return tokenizer.batch_decode(output[:, length:], skip_special_tokens=True)


def _telling_starts(endings: list[list[int]]) -> list[list[int]]:
    """The shortest start of each that no other shares. A label then loses nothing by being long."""
    return [
        next(own[:size] for size in range(1, len(own) + 1) if sum(each[:size] == own[:size] for each in endings) == 1)
        for own in endings
    ]
