"""rocprofv3's CSV files: kernel, API and copy traces, stats, counters and agents."""

import re
from collections.abc import Callable

import polars as pl

from profilo_pipeline.profiles.delimited import Header, find_header, read_table
from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.schemas import Name
from profilo_pipeline.profiles.source import Source

FORMAT = "rocprofv3"

Tables = dict[str, pl.DataFrame]

_FILE_KIND = re.compile(
    r"(?i)_?(agent_info|counter_collection|(kernel|memory_copy|[a-z]+_api|domain)_(trace|stats))\..*$"
)
_API_CALL = r"^(_*hip[A-Z_]|hsa_|nccl[A-Z][A-Za-z]*$|roctx)"
_DOMAIN = r"^(KERNEL_DISPATCH|MEMORY_(COPY|ALLOCATION)\w*|SCRATCH_MEMORY\w*|[A-Z_]+_API(_EXT)?)$"
_TIMES = {"start_timestamp": pl.Int64, "end_timestamp": pl.Int64}
_AXES = [f"{size}_{axis}" for size in ("grid_size", "workgroup_size") for axis in "xyz"]
_RESOURCES = {
    "vgprs": ["vgpr_count"],
    "agprs": ["accum_vgpr_count"],
    "sgprs": ["sgpr_count"],
    "lds_bytes": ["lds_block_size", "group_segment_size"],
    "scratch_bytes": ["scratch_size", "private_segment_size"],
}
_DISPATCH = {
    "agent_id": Name,
    "kernel_name": Name,
    **_TIMES,
    **dict.fromkeys(["queue_id", "dispatch_id", "correlation_id", "grid_size", "workgroup_size", *_AXES], pl.Int64),
    **{column: pl.Int64 for columns in _RESOURCES.values() for column in columns},
}


def recognises(source: Source) -> bool:
    return any(find_header(source, *columns) for columns in _LAYOUTS)


def read(source: Source) -> Profile:
    header, build = next(
        (header, build) for columns, build in _LAYOUTS.items() if (header := find_header(source, *columns))
    )
    tables = build(source, header)
    return Profile.of(source, FORMAT, process=_FILE_KIND.sub("", source.name), rank=None, warnings=(), **tables)


def _interval() -> dict[str, pl.Expr]:
    start, end = pl.col("start_timestamp"), pl.col("end_timestamp")
    timed = (start > 0) & (end >= start)
    return {"start_ns": pl.when(timed).then(start), "duration_ns": pl.when(timed).then(end - start)}


def _agent(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.String).str.to_lowercase().str.strip_chars("agentpu ").cast(pl.Int64, strict=False)


def _kernels(dispatches: pl.DataFrame, timing: str) -> pl.DataFrame:
    return dispatches.select(
        "dispatch_id",
        "correlation_id",
        name="kernel_name",
        device=_agent("agent_id"),
        stream="queue_id",
        timing=pl.lit(timing),
        **_interval(),
        **{
            size: pl.coalesce(size, pl.col(f"{size}_x") * pl.col(f"{size}_y") * pl.col(f"{size}_z"))
            for size in ("grid_size", "workgroup_size")
        },
        **{resource: pl.coalesce(columns) for resource, columns in _RESOURCES.items()},
    ).drop_nulls("name")


def _kernel_trace(source: Source, header: Header) -> Tables:
    return {"kernels": _kernels(read_table(source, header, _DISPATCH), "trace")}


def _counters(source: Source, header: Header) -> Tables:
    rows = read_table(source, header, _DISPATCH | {"counter_name": Name, "counter_value": pl.Float64})
    # A dispatch is repeated, times and all, for each of its counters.
    dispatches = rows.filter(pl.struct("agent_id", "dispatch_id", "start_timestamp").is_first_distinct())
    counters = rows.select(
        "dispatch_id",
        device=_agent("agent_id"),
        kernel="kernel_name",
        counter="counter_name",
        value="counter_value",
        duration_ns=_interval()["duration_ns"],
    )
    return {"kernels": _kernels(dispatches, "counters"), "counters": counters.drop_nulls(["kernel", "counter"])}


def _stats(source: Source, header: Header) -> Tables:
    rows = read_table(source, header, {"name": pl.String, "calls": pl.Int64, "totaldurationns": pl.Int64})
    rows = rows.rename({"totaldurationns": "duration_ns"})
    # Kernel, API, copy and domain stats share one header; only the names tell them apart.
    name = pl.col("name")
    return {
        "kernels": rows.filter(~name.str.contains(f"{_API_CALL}|{_DOMAIN}")).with_columns(timing=pl.lit("totals")),
        "host_calls": rows.filter(name.str.contains(_API_CALL)),
        "copies": rows.filter(name.str.starts_with("MEMORY_COPY_")).select(
            "calls", "duration_ns", kind=_copy_kind(name)
        ),
    }


def _copy_kind(direction: pl.Expr) -> pl.Expr:
    return direction.str.to_lowercase().str.strip_chars().str.strip_prefix("memory_copy_")


def _api_trace(source: Source, header: Header) -> Tables:
    rows = read_table(source, header, {"function": Name, "thread_id": Name, "correlation_id": pl.Int64, **_TIMES})
    return {"host_calls": rows.select("correlation_id", name="function", thread="thread_id", **_interval())}


def _copy_trace(source: Source, header: Header) -> Tables:
    agents = {"source_agent_id": Name, "destination_agent_id": Name}
    rows = read_table(source, header, {"direction": pl.String, "correlation_id": pl.Int64, **agents, **_TIMES})
    kind = _copy_kind(pl.col("direction"))
    device = pl.when(kind == "device_to_host").then(_agent("source_agent_id")).otherwise(_agent("destination_agent_id"))
    return {"copies": rows.select("correlation_id", kind=kind, device=device, **_interval())}


def _agents(source: Source, header: Header) -> Tables:
    numbers = dict.fromkeys(("logical_node_id", "cu_count", "wave_front_size"), pl.Int64)
    rows = read_table(source, header, numbers | dict.fromkeys(("agent_type", "name", "product_name"), pl.String))
    gpus = rows.filter(pl.col("agent_type").str.to_uppercase() == "GPU")
    return {
        "devices": gpus.select(
            device="logical_node_id",
            arch=pl.col("name").str.to_lowercase(),
            name="product_name",
            compute_units="cu_count",
            wave_size="wave_front_size",
        )
    }


_LAYOUTS: dict[tuple[str, ...], Callable[[Source, Header], Tables]] = {
    ("agent_id", "kernel_name", "counter_name", "counter_value"): _counters,
    ("agent_id", "kernel_name", "start_timestamp", "end_timestamp"): _kernel_trace,
    ("name", "calls", "totaldurationns", "minns"): _stats,
    ("domain", "function", "start_timestamp", "end_timestamp"): _api_trace,
    ("direction", "destination_agent_id", "start_timestamp", "end_timestamp"): _copy_trace,
    ("agent_type", "cu_count", "product_name"): _agents,
}
