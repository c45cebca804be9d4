"""Metadata that several assets report."""

from typing import Any

import dagster as dg
import polars as pl

PREVIEW_ROWS = 8


def table(rows: pl.DataFrame) -> dg.MetadataValue:
    """Not Markdown, so that users' text stays text."""
    return (
        dg.MetadataValue.table([dg.TableRecord(row) for row in rows.iter_rows(named=True)])
        if len(rows)
        else dg.MetadataValue.text("none")
    )


def of_examples(key: str, examples: pl.DataFrame) -> dict[str, Any]:
    balance = examples.pivot("split", index="label", values="profile_id", aggregate_function="len").sort("label")
    shown = [column for column in ("label", "prompt", "answer", "rejected") if column in examples]
    return {
        "dagster/row_count": len(examples),
        "dataset_hash": key,
        "by_origin": dict(examples["origin"].value_counts().rows()),
        "label_balance": table(balance),
        "preview": table(examples.select(shown).sample(min(PREVIEW_ROWS, len(examples)), seed=0)),
    }
