"""Faults planted on a real GPU by benchmarks/record_faults.py, each beside its fix."""

import json
from pathlib import Path

import pytest
from command import profilo

from profilo_pipeline import diagnose

RECORDED = Path(__file__).parents[1] / "recorded"
MEASURED = json.loads((RECORDED / "measured.json").read_text())["speedups"]


@pytest.mark.parametrize("fault", MEASURED)
def test_the_fault_is_found_and_its_fix_removes_it(fault):
    before, after = (diagnose(RECORDED / f"{fault}{fixed}.json.gz", engine="rules") for fixed in ("", ".fixed"))
    # Under the profiler, the small batch's 34 µs kernels leave the GPU idle for most of the time.
    assert before.findings[0].bottleneck == {"small_batch": "launch_overhead"}.get(fault, fault)
    assert fault not in [finding.bottleneck for finding in after.findings]


def test_compare_puts_the_measured_gain_beside_the_predicted():
    before, after = RECORDED / "gemm_misalignment.json.gz", RECORDED / "gemm_misalignment.fixed.json.gz"
    comparison = json.loads(profilo("compare", before, after, "--json").stdout)
    assert comparison["speedup"] == pytest.approx(MEASURED["gemm_misalignment"], rel=0.1)
    (finding,) = comparison["findings"]
    assert (finding["bottleneck"], finding["status"]) == ("gemm_misalignment", "gone")
    assert finding["predicted"]["low"] < finding["measured"] < 1.1 * finding["predicted"]["high"]
