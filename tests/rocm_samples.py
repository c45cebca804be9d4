"""The samples of ROCm's formats. Most record the same three launches, at times that a float cannot hold."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from profilo_pipeline.profiles.reading import read_run, sources_at
from profilo_pipeline.profiles.source import Source

SAMPLES = Path(__file__).parent / "samples"

BLUR = "blur(float*, int)"
START = 9_100_000_000_000_001
LAUNCHES = [(BLUR, START, 40_001), (BLUR, START + 50_000, 42_000), ("scale", START + 100_000, 9_000)]
TOTALS = [(BLUR, 2, 82_001), ("scale", 1, 9_000)]


def read(*paths):
    return read_run(sources_at(SAMPLES / path for path in paths)).profile


def paste(text):
    return read_run([Source.from_text(text)]).profile


def text_of(path):
    return (SAMPLES / path).read_text(encoding="utf-8")


def rows(profile, table, *columns):
    return profile[table].select(columns).rows()


def launches(profile):
    return rows(profile, "kernels", "name", "start_ns", "duration_ns")


def totals(profile):
    return rows(profile, "kernels", "name", "calls", "duration_ns")


def database(path, tables):
    """`tables` maps `name(column, ...)` to rows."""
    with closing(sqlite3.connect(path)) as connection, connection:
        for table, records in tables.items():
            connection.execute(f"CREATE TABLE {table}")
            for record in records:
                connection.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(record))})", record)
    return path


def rocprof_v1_database(path):
    return database(
        path,
        {
            'KERN("Index", KernelName, "gpu-id", grd, wgr, arch_vgpr, sig, BeginNs, EndNs)': [
                (at, f'"{name}"', 2, 65536, 256, 48, "0x0", start, start + time)
                for at, (name, start, time) in enumerate(LAUNCHES)
            ],
            'COPY(BeginNs, EndNs, "dev-id", "queue-id", Name, tid)': [
                (START - 8500, START - 1500, 2, 0, "CopyHostToDevice", 77)
            ],
            "HIP(BeginNs, EndNs, tid, Name)": [(START - 9000, START - 1000, 77, "hipMemcpy")],
        },
    )


def rocpd_database(path, counters=()):
    sizes = "grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z"
    return database(
        path,
        {
            "rocpd_info_agent(type, absolute_index, name, product_name, extdata)": [
                ("CPU", 0, "Some CPU", "Some CPU", "{}"),
                ("GPU", 2, "gfx942", "AMD Instinct MI325X", json.dumps({"cu_count": 304})),
            ],
            "rocpd_info_process(environment)": [('{"ACCESS": "never-read"}',)],
            f"kernels(name, agent_abs_index, dispatch_id, stack_id, start, end, {sizes})": [
                (name, 2, at, at, start, start + time, 256, 256, 1, 16, 16, 1)
                for at, (name, start, time) in enumerate(LAUNCHES, 1)
            ],
            "regions(category, name, tid, stack_id, start, end, extdata)": [
                ("HIP_RUNTIME_API_EXT", "hipMemcpy", 77, 4, START + 119_500, START + 127_500, "{}"),
                ("MARKER_CORE_RANGE_API", "roctxThreadRangeA", 77, 9, START, START + 9, '{"message": "frame"}'),
            ],
            "memory_copies(name, stack_id, start, end, size, src_agent_abs_index, dst_agent_abs_index)": [
                ("MEMORY_COPY_DEVICE_TO_HOST", 4, START + 120_000, START + 127_000, 4096, 2, 0)
            ],
            "counters_collection(kernel_name, agent_abs_index, dispatch_id, start, end, counter_name, value)": counters,
        },
    )


def rpd_database(path):
    strings = ["", "KernelExecution", "CopyHostToDevice", "Barrier", BLUR, "scale"]
    sizes = "gridX, gridY, gridZ, workgroupX, workgroupY, workgroupZ"
    return database(
        path,
        {
            "rocpd_string(id, string)": list(enumerate(strings)),
            "rocpd_op(id, gpuId, queueId, start, end, description_id, opType_id)": [
                *((at, 2, 0, s, s + time, strings.index(name), 1) for at, (name, s, time) in enumerate(LAUNCHES, 1)),
                (4, 2, 0, START - 8500, START - 1500, 0, 2),
                (5, 2, 0, START - 1000, START - 500, 0, 3),
            ],
            "rocpd_api(id)": [],
            "api(id, tid, start, end, apiName, args)": [
                (11, 77, START - 90, START - 80, "hipLaunchKernel", ""),
                (12, 77, START - 70, START - 60, "hipExtModuleLaunchKernel", ""),
                (14, 77, START - 9000, START - 1000, "hipMemcpy", ""),
                (15, 77, START - 9500, START + 9500, "UserMarker", "frame"),
                (16, 77, START, START + 5, "OpTable::writeRows", ""),
            ],
            "rocpd_api_ops(api_id, op_id)": [(11, 1), (12, 2), (14, 4)],
            f"rocpd_kernelapi(api_ptr_id, {sizes})": [(11, 256, 1, 1, 256, 1, 1), (12, 65536, 1, 1, 256, 1, 1)],
            "rocpd_copyapi(api_ptr_id, size)": [(14, 4096)],
            "rocpd_monitor(deviceType, deviceId, monitorType, start, value)": [("gpu", 0, "sclk", START, "1700")],
        },
    )


def analysis_database(path):
    metric = "workload_id, kernel_name, table_name, sub_table_name, metric_id, metric_name, unit, value_name, value"
    flops = (1, BLUR, "Compute", "Speed-of-Light", "11.1.0", "VALU FLOPs", "Gflop/s")
    return database(
        path,
        {
            "compute_workload(workload_id, sys_info_extdata, roofline_bench_extdata)": [
                (1, '{"gpu_arch": "gfx942", "cu_per_gpu": 304, "gpu_memory": NaN}', '{"HBMBw": 4400.5}'),
                (2, "{}", None),
            ],
            "compute_kernel(kernel_uuid, workload_id, kernel_name)": [(1, 1, BLUR), (2, 1, "scale"), (3, 2, BLUR)],
            "compute_dispatch(kernel_uuid, dispatch_id, gpu_id, start_timestamp, end_timestamp)": [
                *((1 + (name != BLUR), at, 0, start, start + time) for at, (name, start, time) in enumerate(LAUNCHES)),
                (3, 0, 0, 100, 200),
            ],
            f"compute_kernel_metric_view({metric})": [(*flops, "Peak", 80_000.0), (*flops, "Avg", 1500.0)],
        },
    )


# The binary formats, each as a function that writes one to a path.
DATABASES = (rocprof_v1_database, rocpd_database, rpd_database, analysis_database)
