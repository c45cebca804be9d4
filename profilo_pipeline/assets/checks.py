"""Blocking checks on the splits: nothing is trained on data that fails one."""

from collections.abc import Iterator, Sequence

import dagster as dg
import polars as pl

from profilo_pipeline.assets import datasets
from profilo_pipeline.examples import validation
from profilo_pipeline.examples.labelled import EXAMPLE_SCHEMA, SPLITS
from profilo_pipeline.examples.splits import PAIR_SCHEMA
from profilo_pipeline.resources import ComputeResource, LakeResource
from profilo_pipeline.synthetic.generator import LABELS

PROBLEMS_SHOWN = 10
CHECKS = {
    "schema": "The columns are as declared, and each answer is valid, grounded and its label's.",
    "no_duplicates": "No prompt appears twice.",
    "token_length": "No example is longer than the recipe allows.",
    "every_label_present": "Each split has each label.",
    "families_apart": "No family of examples is on two sides of a split.",
}


def _checks_on(asset: dg.AssetsDefinition, schema: pl.Schema, splits: Sequence[str]) -> dg.AssetChecksDefinition:
    @dg.multi_asset_check(
        name=f"{asset.key.to_python_identifier()}_checks",
        specs=[dg.AssetCheckSpec(name, asset=asset, description=text, blocking=True) for name, text in CHECKS.items()],
        ins={"key": dg.AssetIn(asset.key)},
    )
    def checks(lake: LakeResource, compute: ComputeResource, key: str) -> Iterator[dg.AssetCheckResult]:
        from profilo_pipeline.training.models import load_tokenizer

        examples, recipe = lake.datasets.load(key), compute.load_recipe()
        tokenizer = load_tokenizer(recipe.base_model)
        found = {
            "schema": validation.schema_problems(examples, schema),
            "no_duplicates": validation.duplicates(examples),
            "token_length": validation.too_long(
                examples, lambda chat: len(tokenizer.apply_chat_template(chat)["input_ids"]), recipe.max_tokens
            ),
            "every_label_present": validation.missing_labels(examples, splits, LABELS),
            "families_apart": validation.shared_families(examples),
        }
        for name, problems in found.items():
            yield dg.AssetCheckResult(
                check_name=name,
                asset_key=asset.key,
                passed=not problems,
                description="; ".join(problems[:PROBLEMS_SHOWN]) or None,
                metadata={"rows": len(examples), "problems": len(problems)},
            )

    return checks


sft_checks = _checks_on(datasets.sft_splits, EXAMPLE_SCHEMA, SPLITS)
dpo_checks = _checks_on(datasets.dpo_splits, PAIR_SCHEMA, SPLITS[:2])
