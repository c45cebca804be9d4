"""From labelled examples to the SFT splits and the DPO pairs."""

from collections.abc import Mapping, Sequence
from random import Random

import msgspec
import polars as pl

from profilo_pipeline.diagnosis.catalogue import bottlenecks
from profilo_pipeline.examples.labelled import EXAMPLE_SCHEMA, SPLITS
from profilo_pipeline.prompting.answer import Answer

PAIR_SCHEMA = pl.Schema({**EXAMPLE_SCHEMA, "rejected": pl.String(), "rejected_by": pl.String()})


def sft_splits(examples: pl.DataFrame) -> pl.DataFrame:
    """Each prompt once. Prompts round their numbers, so two workloads can give the same: the held-out one stays."""
    held_out_first = pl.col("split").replace_strict({split: -at for at, split in enumerate(SPLITS)})
    return examples.sort(held_out_first, "label", "profile_id").unique("prompt", keep="first", maintain_order=True)


def pair_candidates(splits: pl.DataFrame, per_label: Mapping[str, int]) -> pl.DataFrame:
    wanted = pl.col("split").replace_strict(per_label, default=0)
    return splits.filter(pl.int_range(pl.len()).over("split", "label") < wanted)


def dpo_pairs(candidates: pl.DataFrame, sft_replies: Sequence[str], seed: int) -> pl.DataFrame:
    """The rejected answer is the SFT model's own where that is wrong, and otherwise a near miss."""
    random = Random(seed)
    rejections = [
        (reply, "sft_model") if _label_of(reply) != label else (_near_miss(answer, random), "near_miss")
        for (label, answer), reply in zip(candidates.select("label", "answer").rows(), sft_replies, strict=True)
    ]
    return candidates.hstack(pl.DataFrame(rejections, schema=["rejected", "rejected_by"], orient="row"))


def _label_of(reply: str) -> str | None:
    try:
        return msgspec.json.decode(reply, type=Answer).bottleneck
    except msgspec.DecodeError:
        return None


def _near_miss(answer_json: str, random: Random) -> str:
    """The same citation under a bottleneck that shares a measurement with the right one, where there is one."""
    right = msgspec.json.decode(answer_json, type=Answer)
    others = {name: entry for name, entry in bottlenecks().items() if name != right.bottleneck}
    metrics = set(bottlenecks()[right.bottleneck].metrics)
    name = random.choice([name for name, entry in others.items() if metrics & set(entry.metrics)] or list(others))
    return Answer(name, right.evidence, others[name].fix_for(frozenset())).to_json()
