"""From labelled examples to the SFT splits, with no example in two of them even nearly."""

import re
from collections.abc import Sequence

import polars as pl

from profilo_pipeline.examples.labelled import SPLITS
from profilo_pipeline.synthetic.generator import FROZEN

# Of two prompts' words and pairs of words, the share that they have in common.
NEARLY_THE_SAME = 0.85
_ROWS_AT_ONCE = 2000


def sft_splits(examples: pl.DataFrame, case_prompts: Sequence[str] = ()) -> pl.DataFrame:
    """Of two like prompts the more held-out one stays, so that new training data changes no frozen split."""
    held_out_first = pl.col("split").replace_strict({split: -at for at, split in enumerate(SPLITS)})
    ordered = examples.sort(held_out_first, pl.col("origin") != "synthetic", "label", "profile_id")
    kept = ordered.unique("prompt", keep="first", maintain_order=True)
    return kept.remove(pl.col("profile_id").is_in(leaking(kept, case_prompts)))


def leaking(examples: pl.DataFrame, case_prompts: Sequence[str] = ()) -> list[str]:
    """The examples for training or validation that nearly repeat one that is held out from them."""
    found = []
    for split, held_out in (("validation", FROZEN), ("train", ("validation", *FROZEN))):
        own = examples.filter(split=split)
        others = [*examples.filter(pl.col("split").is_in(held_out))["prompt"], *case_prompts]
        near = near_duplicates(own["prompt"].to_list(), others)
        found += [id for id, is_near in zip(own["profile_id"], near, strict=True) if is_near]
    return found


def near_duplicates(prompts: Sequence[str], others: Sequence[str]) -> list[bool]:
    """For each prompt, whether one of `others` is nearly the same."""
    if not prompts or not others:
        return [False] * len(prompts)
    from sklearn.feature_extraction.text import CountVectorizer

    words = CountVectorizer(preprocessor=_rounded, token_pattern=r"\w+", ngram_range=(1, 2), binary=True)
    vectors = words.fit_transform([*prompts, *others])
    own, theirs = vectors[: len(prompts)], vectors[len(prompts) :]
    near = []
    for start in range(0, len(prompts), _ROWS_AT_ONCE):
        part = own[start : start + _ROWS_AT_ONCE]
        common = (part @ theirs.T).toarray()
        either = part.getnnz(axis=1)[:, None] + theirs.getnnz(axis=1)[None, :] - common
        near += (common >= NEARLY_THE_SAME * either).any(axis=1).tolist()
    return near


def _rounded(prompt: str) -> str:
    """To one digit: 43% and 44% are the same example."""
    return re.sub(
        r"\d+(?:\.\d+)?", lambda match: f"{float(match[0]):.0e}".replace("+", "").replace("-", "_"), prompt.lower()
    )
