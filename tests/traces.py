"""Small PyTorch traces, written event by event. Times are microseconds."""

import json
from pathlib import Path

MI300X = {"id": 0, "name": "AMD Instinct MI300X", "numSms": 304, "totalGlobalMem": 192 * 2**30}
BF16_GEMM = "Cijk_Alik_Bljk_BBS_BH_MT256x128x64"


class Trace:
    def __init__(self, device=MI300X, **fields):
        self.fields = {"schemaVersion": 1, "deviceProperties": [device] if device else [], **fields}
        self.events = []

    def event(self, cat, name, ts, dur, tid=1, **args):
        self.events.append(
            {"ph": "X", "cat": cat, "name": name, "pid": 1, "tid": tid, "ts": ts, "dur": dur, "args": args}
        )
        return self

    def kernel(self, name, ts, dur, launched=None, stream=0):
        link = len(self.events) + 1
        if launched is not None:
            self.event("cuda_runtime", "hipLaunchKernel", launched, 0.2, correlation=link)
        return self.event("kernel", name, ts, dur, device=0, stream=stream, correlation=link)

    def kernels(self, name, count, dur, gap=0, start=0, stream=0):
        for at in range(count):
            self.kernel(name, start + at * (dur + gap), dur, stream=stream)
        return self

    def operator(self, name, dims, dur, count=10, dtype="c10::BFloat16", kernel=BF16_GEMM, start=0):
        """`count` calls that each launch one kernel, back to back."""
        for at in range(count):
            ts = start + at * dur
            self.event("cpu_op", name, ts, 1, **{"Input Dims": dims, "Input type": [dtype] * len(dims)})
            self.kernel(kernel, ts + 1, dur, launched=ts + 0.5)
        return self

    def gemms(self, m, n, k, dur, **options):
        return self.operator("aten::mm", [[m, k], [k, n]], dur, **options)

    def text(self):
        return json.dumps({**self.fields, "traceEvents": self.events})

    def save(self, name="trace.json"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(self.text())
        return Path(name)
