"""Simulated runs as the files that PyTorch's profiler and rocprofv3 write."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from profilo_pipeline.hardware.gpus import Gpu
from profilo_pipeline.synthetic.kernel_run import KernelRun
from profilo_pipeline.synthetic.model_run import ModelRun

Files = dict[str, bytes]

_BOOT_NS = 7_400_000_000_000
_DISPATCHES = 3


def torch_trace(run: ModelRun) -> Files:
    events = [
        {
            "ph": "X",
            "cat": span.category,
            "name": span.name,
            "pid": 4100 if span.thread else 0,
            "tid": span.thread,
            "ts": round(_BOOT_NS + span.start_ns) / 1000,
            "dur": round(span.duration_ns) / 1000,
            "args": span.args,
        }
        for span in run.simulation.spans
    ]
    device = {"id": 0, "name": f"AMD Instinct {run.gpu.name}", "numSms": run.gpu.compute_units, "warpSize": 64}
    return {
        "trace.json": msgspec.json.encode({"schemaVersion": 1, "deviceProperties": [device], "traceEvents": events})
    }


def kernel_stats(run: ModelRun) -> Files:
    times = defaultdict(list)
    for kernel in run.simulation.kernels():
        times[kernel.name].append(round(kernel.duration_ns))
    total = sum(map(sum, times.values()))
    rows = [
        (name, len(each), sum(each), sum(each) / len(each), round(100 * sum(each) / total, 2), min(each), max(each), 0)
        for name, each in times.items()
    ]
    return {"run_kernel_stats.csv": _csv("Name Calls TotalDurationNs AverageNs Percentage MinNs MaxNs StdDev", rows)}


def counter_collection(run: KernelRun) -> Files:
    requests = run.moved_bytes / 64
    counters = {
        "FETCH_SIZE": 0.6 * run.moved_bytes / 1024,
        "WRITE_SIZE": 0.4 * run.moved_bytes / 1024,
        "L2CacheHit": 100 * run.l2_hit,
        "MemUnitBusy": 100 * run.memory_ns / run.time_ns,
        "VALUBusy": 100 * run.arithmetic_ns / run.time_ns,
        "VALUUtilization": 100 * run.active_lanes,
        "TCC_REQ_sum": requests,
        "TCC_ATOMIC_sum": requests * run.atomic_share,
    }
    time_ns = round(run.time_ns)
    header = (
        "Correlation_Id Dispatch_Id Agent_Id Queue_Id Process_Id Thread_Id Grid_Size Kernel_Id Kernel_Name "
        "Workgroup_Size LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count "
        "Counter_Name Counter_Value Start_Timestamp End_Timestamp"
    )
    launch = ("Agent 1", 1, 4100, 4100, round(run.useful_bytes / 16), 7, f"{run.name}(float const*, float*, int)")
    resources = (256, 0, run.scratch_bytes, run.vgprs, 0, 32)
    starts = {dispatch: _BOOT_NS + 2 * dispatch * time_ns for dispatch in range(1, _DISPATCHES + 1)}
    rows = [
        (dispatch, dispatch, *launch, *resources, name, round(value, 6), start, start + time_ns)
        for dispatch, start in starts.items()
        for name, value in counters.items()
    ]
    return {"run_counter_collection.csv": _csv(header, rows), "run_agent_info.csv": _agent_info(run.gpu)}


def _agent_info(gpu: Gpu) -> bytes:
    header = "Node_Id Logical_Node_Id Agent_Type Wave_Front_Size Cu_Count Name Vendor_Name Product_Name"
    return _csv(header, [(1, 1, "GPU", 64, gpu.compute_units, gpu.arch, "AMD", f"AMD Instinct {gpu.name}")])


def _csv(header: str, rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows([header.split(), *rows])
    return text.getvalue().encode()
