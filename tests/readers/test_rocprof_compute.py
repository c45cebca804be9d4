from rocm_samples import BLUR, LAUNCHES, TOTALS, analysis_database, launches, paste, read, rows, totals


def test_folder_takes_its_times_from_the_joined_table():
    profile = read("rocprof-compute")
    assert launches(profile) == LAUNCHES
    assert set(profile["kernels"]["timing"]) == {"counters"}
    assert not profile.warnings


def test_each_counter_comes_once_under_one_name():
    counters = read("rocprof-compute")["counters"].filter(kernel="scale")
    assert sorted(counters.select("counter", "value").rows()) == [
        ("SQ_INST_LEVEL_LDS", 0),
        ("SQ_INST_LEVEL_LDS_ACCUM", 111),
        ("SQ_INST_LEVEL_VMEM", 0),
        ("SQ_INST_LEVEL_VMEM_ACCUM", 222),
        ("SQ_LEVEL_WAVES", 0),
        ("SQ_LEVEL_WAVES_ACCUM", 333),
        ("SQ_WAVES", 1024),
        ("SQ_WAVES_LT_64", 0),
        ("TCC_HIT_sum", 30),
        ("TCC_MISS_sum", 7),
    ]


def test_system_and_roofline():
    profile = read("rocprof-compute/sysinfo.csv", "rocprof-compute/roofline.csv")
    assert rows(profile, "devices", "name", "arch", "compute_units") == [("AMD Instinct MI325X", "gfx942", 304)]
    figures = dict(rows(profile, "metrics", "label", "value"))
    assert figures == {"compute_partition": None, "max_sclk": 2100, "max_mclk": None, "num_xcd": 8}
    measured = [("HBMBw", 4400.5, "GB/s"), ("L2Bw", 24_000, "GB/s"), ("FP32Flops", 120, "TFLOP/s")]
    assert rows(profile, "benchmarks", "metric", "value", "unit") == measured


def test_top_kernels_in_another_unit():
    assert totals(read("rocprof-compute/pmc_kernel_top.csv")) == TOTALS


def test_long_form_repeats_a_launch_for_each_pass():
    profile = paste(
        "GPU_ID,Dispatch_ID,Grid_Size,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n"
        "2,1,64,a,100,150,TCC_HIT[0],1\n2,1,64,a,100,150,TCC_HIT[1],2\n"
        "2,1,64,a,900,970,TCC_REQ[0],5\n2,1,64,a,900,970,TCC_REQ_sum,9\n"
    )
    assert profile.formats == ("rocprof-compute",)
    assert launches(profile) == [("a", 100, 50)]
    counters = sorted(rows(profile, "counters", "counter", "value", "duration_ns"))
    assert counters == [("TCC_HIT_sum", 3, 50), ("TCC_REQ_sum", 9, 70)]


def test_header_longer_than_the_head():
    channels = [f"TCC_EA0_WRREQ_DRAM_CREDIT_STALL[{at}]" for at in range(2000)]
    header = ["Dispatch_ID", "GPU_ID", "Grid_Size", "Kernel_Name", *channels, "Start_Timestamp", "End_Timestamp"]
    profile = paste(",".join(header) + "\n0,2,64,a," + "1," * 2000 + "100,150\n")
    assert rows(profile, "counters", "value", "duration_ns") == [(2000, 50)]


def test_analysis_database_keeps_to_one_workload(tmp_path):
    profile = read(analysis_database(tmp_path / "analysis.db"))
    assert launches(profile) == LAUNCHES
    metric = (BLUR, "Compute / Speed-of-Light", "VALU FLOPs", 1.5, 80)
    assert rows(profile, "metrics", "kernel", "section", "label", "value", "out_of") == [metric]
    assert "only the first" in profile.warnings[0]
