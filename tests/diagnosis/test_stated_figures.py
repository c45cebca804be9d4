import pytest

from profilo_pipeline import diagnose


def report(text, **options):
    return diagnose(text=text, engine="rules", **options)


@pytest.mark.parametrize(
    ("text", "bottleneck"),
    [
        ("Step time: 400 ms\nWaiting for data: 0.25 s", "dataloader_stall"),
        ("Iteration time: 90 ms\nH2D copies: 30 ms\nD2H copies: 20 ms", "host_device_transfer"),
        ("RCCL time: 45%\nGPU busy: 98%", "collective_overhead"),
        ("Recompute: 24%", "checkpoint_recompute"),
        ("Gaps between kernels: 55%", "launch_overhead"),
        ("FP32 share: 88%", "fp32_no_matrix_cores"),
        ("GEMM shape: M=4096, N=1001, K=512\nMFMA utilization: 12%", "gemm_misalignment"),
        ("VGPRs: 210\nOccupancy: 2/8", "register_pressure"),
        ("VGPR spills: 14", "register_pressure"),
        ("VALUUtilization: 28%", "divergence"),
        ("Time in atomics: 61%\nHBM bandwidth: 9%", "atomic_contention"),
        ("Load efficiency: 12%", "uncoalesced_access"),
        ("MemUnitBusy: 95%\nVALUBusy: 12%", "memory_bandwidth"),
        ("GPU: MI300X\nHBM bandwidth: 3.9 TB/s", "healthy"),
    ],
)
def test_each_bottleneck_has_its_numbers_a_fix_and_a_gain(text, bottleneck):
    finding = report(text).findings[0]
    assert finding.bottleneck == bottleneck
    assert finding.evidence
    if bottleneck != "healthy":
        assert finding.fix.code
    if finding.speedup or bottleneck not in ("healthy", "register_pressure"):
        assert 1 < finding.speedup.low < finding.speedup.likely < finding.speedup.high


@pytest.mark.parametrize(
    "text",
    [
        "My training is slow, any ideas?",
        "GPU utilization: 100%",
        "GPU utilization: 30%",
        "Occupancy: 20%",
        "Data loading: 300 ms",
        "Data loading: 60%\nGPU utilization: 97%",
        "Coalescing: 25%\nL2 hit rate: 33%",
        "All-reduce bandwidth utilization: 80%",
        "Avg all-reduce latency: 40 ms\nStep time: 100 ms",
    ],
)
def test_figures_that_settle_nothing_get_a_command_and_no_verdict(text):
    (finding,) = report(text).findings
    assert (finding.bottleneck, finding.speedup) == ("insufficient_evidence", None)
    assert "rocprofv3" in finding.fix.code


def test_many_registers_are_no_fault_in_a_kernel_at_its_ceiling():
    assert report("VGPRs: 240\nMemory bandwidth: 74%").findings[0].bottleneck == "healthy"


def test_an_impossible_figure_is_flagged_and_not_diagnosed_from():
    result = report("Memory bandwidth: 303%")
    assert result.findings[0].bottleneck == "insufficient_evidence"
    assert "303%" in result.warnings[0]


def test_the_gain_is_amdahls_bound_on_the_stated_share():
    assert report("Step time: 400 ms\nData loading: 300 ms").findings[0].speedup.high == 4


def test_a_bandwidth_means_nothing_without_its_gpu():
    text = "Achieved bandwidth: 1150 GB/s"
    assert [report(text, gpu=gpu).findings[0].bottleneck for gpu in (None, "mi250x")] == [
        "insufficient_evidence",
        "healthy",
    ]
