"""Across ranks: the waiting inside collectives apart from the transfer, and the bandwidth of the transfer."""

import re
from collections.abc import Iterator

import polars as pl

from profilo_pipeline.diagnosis.evidence.model import Measurement
from profilo_pipeline.diagnosis.units import duration
from profilo_pipeline.hardware.gpus import Gpu
from profilo_pipeline.profiles.profile import Profile

# Smaller messages measure latency. The pass marks are for messages of gigabytes between eight GPUs.
SMALLEST_RATED_BYTES = 1 << 20
# Anything faster is a kernel that only starts a copy engine.
FASTEST_LINKS_GBS = 1000
PASS_MARK_BYTES, PASS_MARK_RANKS = 1 << 30, 8


def skew(collectives: pl.DataFrame, exposed_ns: int, wall_ns: int) -> list[Measurement]:
    """All ranks leave a collective together, so the one that spent least in it came last and the others waited."""
    member = ["process", "device"]
    members = collectives.select(member).n_unique() if len(collectives) else 0
    if members < 2:
        return []
    # Only where every rank recorded as many: otherwise the n-th of one is not the n-th of another.
    ordered = collectives.sort("start_ns").with_columns(at=pl.int_range(pl.len()).over(*member, "name"))
    ordered = ordered.filter(pl.len().over("name") == members * (pl.col("at").max().over("name") + 1))
    time = pl.col("duration_ns")
    who = pl.coalesce(pl.format("rank {}", "rank"), pl.format("GPU {}", "device"), pl.col("process").cast(pl.String))
    each = ordered.group_by("name", "at").agg(waited=(time - time.min()).sum(), last=who.get(time.arg_min()))
    waited = int(each["waited"].sum())
    if not waited:
        return []
    last, caused = each.group_by("last").agg(pl.col("waited").sum()).sort("waited", "last").row(-1)
    # Waiting beside compute costs nothing; it is taken to be exposed as much as collectives are in all.
    exposed = waited * exposed_ns / max(1, int(collectives["duration_ns"].sum()))
    source = (
        f"{duration(exposed)} of {duration(wall_ns)} waiting in collectives; {last} came last for "
        f"{caused / waited:.0%} of it"
    )
    # When the last rank keeps changing, no one machine is to blame.
    return [Measurement("rank_skew", 100 * exposed / wall_ns, source, where=last, rough=caused / waited < 0.75)]


def bus_bandwidth(profile: Profile, gpu: Gpu | None) -> Iterator[Measurement]:
    rows = profile["collectives"].filter(
        pl.col("bytes") >= SMALLEST_RATED_BYTES, pl.col("duration_ns") > 0, pl.col("group_size") > 1
    )
    if rows.is_empty():
        return
    # The fastest of the largest: slower ones include waiting.
    row = rows.sort("bytes", "duration_ns", descending=[True, False]).row(0, named=True)
    ranks, name = row["group_size"], str(row["name"])
    all_reduce = bool(re.search(r"(?i)all_?reduce", name))
    # A trace states each rank's input, and an all-gather's is one rank's part.
    factor = 2 * (ranks - 1) / ranks if all_reduce else ranks - 1 if "gather" in name.lower() else (ranks - 1) / ranks
    gbs = row["bus_gbs"] or factor * row["bytes"] / row["duration_ns"]
    source = f"{name} of {row['bytes'] / 2**20:,.0f} MiB between {ranks} ranks in {duration(row['duration_ns'])}"
    if gbs > FASTEST_LINKS_GBS:
        return
    yield Measurement("bus_bandwidth", gbs, source)
    one_node = not profile["benchmarks"]["parameters"].str.contains(r'"nodes": ([2-9]|\d\d)').any()
    if (
        gpu
        and gpu.all_reduce_gbs
        and all_reduce
        and one_node
        and ranks == PASS_MARK_RANKS
        and row["bytes"] >= PASS_MARK_BYTES
    ):
        source = f"{gbs:.0f} GB/s against AMD's pass mark of {gpu.all_reduce_gbs:.0f}"
        yield Measurement(
            "bus_efficiency",
            min(100, 100 * gbs / gpu.all_reduce_gbs),
            source,
            100,
            name,
            headroom=gpu.all_reduce_gbs / gbs,
        )
