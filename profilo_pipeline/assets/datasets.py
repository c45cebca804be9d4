"""Labelled examples, the SFT splits and the DPO pairs."""

from typing import Any

import dagster as dg
from msgspec.structs import asdict

from profilo_pipeline.assets import metadata
from profilo_pipeline.examples import splits
from profilo_pipeline.examples.labelled import Labelled, to_examples
from profilo_pipeline.resources import ComputeResource, LakeResource

GROUP = "datasets"


@dg.asset(group_name=GROUP, kinds={"parquet"})
def labelled_examples(
    lake: LakeResource, synthetic_profiles: dict[str, Any], collected_profiles: list[str], feedback: dict[str, str]
) -> dg.Output[str]:
    """A prompt and its answer for each profile whose cause is known, except the evaluation cases."""
    in_cases = {case.run.id for cases in lake.cases().values() for case in cases if case.run}
    with_cause = feedback.keys() & collected_profiles
    usable = sorted(with_cause - in_cases)
    profiles = lake.profiles.load([*synthetic_profiles, *usable])
    labelled = [Labelled(id, profiles[id], "synthetic", *about) for id, about in synthetic_profiles.items()]
    labelled += [Labelled.collected(id, profiles[id], feedback[id]) for id in usable]
    examples = to_examples(labelled)
    key = lake.datasets.save(examples)
    left_out = {
        "collected_without_a_cause": len(collected_profiles) - len(with_cause),
        "evaluation_cases": len(with_cause & in_cases),
        "nothing_to_cite": len(labelled) - len(examples),
    }
    return dg.Output(key, metadata=metadata.of_examples(key, examples) | {"left_out": left_out})


@dg.asset(group_name=GROUP, kinds={"parquet"})
def sft_splits(lake: LakeResource, labelled_examples: str) -> dg.Output[str]:
    """Train; validation, for settings; gate, for promotion; test, for reporting alone."""
    labelled = lake.datasets.load(labelled_examples)
    examples = splits.sft_splits(labelled)
    key = lake.datasets.save(examples)
    return dg.Output(key, metadata=metadata.of_examples(key, examples) | {"duplicates": len(labelled) - len(examples)})


@dg.asset(group_name=GROUP, kinds={"parquet"})
def dpo_splits(lake: LakeResource, compute: ComputeResource, sft_splits: str, sft_adapter: str) -> dg.Output[str]:
    """Pairs of the right answer and a rejected one: the SFT model's own mistake, or a near miss."""
    from profilo_pipeline.evaluation.inference import replies

    recipe = compute.load_recipe()
    candidates = splits.pair_candidates(lake.datasets.load(sft_splits), asdict(recipe.pairs_per_label))
    pairs = splits.dpo_pairs(
        candidates, replies(compute.adapter(sft_adapter), candidates["prompt"].to_list()), recipe.seed
    )
    key = lake.datasets.save(pairs)
    rejected_by = dict(pairs["rejected_by"].value_counts().rows())
    return dg.Output(key, metadata=metadata.of_examples(key, pairs) | {"rejected_by": rejected_by})
