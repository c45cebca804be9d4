"""Joining the files of one run into one Profile, with each kernel launch counted once."""

from collections.abc import Sequence

import polars as pl

from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.schemas import SCHEMAS, TIMINGS


def merge(parts: Sequence[Profile], notes: Sequence[str] = ()) -> Profile:
    distinct = [part for at, part in enumerate(parts) if not any(_same(part, earlier) for earlier in parts[:at])]
    tables = {
        table: pl.concat(frames)
        for table in SCHEMAS
        if (frames := [part.tables[table] for part in distinct if table in part.tables])
    }
    if len(distinct) > 1:
        if "kernels" in tables:
            tables["kernels"] = _each_launch_once(tables["kernels"])
        for table in tables.keys() & {"copies", "host_calls"}:
            traced = tables[table].drop_nulls("start_ns")
            tables[table] = traced if len(traced) else tables[table]
    return Profile(
        formats=tuple(sorted({format for part in parts for format in part.formats})),
        files=tuple(dict.fromkeys(file for part in parts for file in part.files)),
        tables=tables,
        warnings=tuple(dict.fromkeys([*(warning for part in parts for warning in part.warnings), *notes])),
    )


def _same(one: Profile, other: Profile) -> bool:
    """A file and its copy, or its gzipped self."""
    return one.tables.keys() == other.tables.keys() and all(
        len(rows) == len(other[table]) and rows.drop("source", "process").equals(other[table].drop("source", "process"))
        for table, rows in one.tables.items()
    )


def _each_launch_once(kernels: pl.DataFrame) -> pl.DataFrame:
    """A trace, its stats and its counter passes all list the same launches: keep the best-timed listing."""
    timed = set(kernels.drop_nulls("duration_ns")["timing"].unique()) or set(kernels["timing"].unique())
    best = next(timing for timing in TIMINGS if timing in timed)
    kernels = kernels.filter(pl.col("timing") == best)
    if best != "counters":
        return kernels
    return kernels.unique(["rank", "device", "dispatch_id", "name"], keep="first", maintain_order=True)
