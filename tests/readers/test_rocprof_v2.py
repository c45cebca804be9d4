import pytest
from rocm_samples import LAUNCHES, START, launches, paste, read, rows, text_of


@pytest.mark.parametrize("file", ["results_trace.csv", "console.txt"])
def test_csv_and_console_give_the_same_launches(file):
    profile = read(f"rocprof-v2/{file}")
    assert profile.formats == ("rocprof-v2",)
    assert launches(profile) == LAUNCHES
    assert rows(profile, "kernels", "grid_size", "vgprs", "agprs", "lds_bytes")[0] == (65536, 48, 8, 1024)


def test_only_counters_are_counters():
    assert rows(read("rocprof-v2/console.txt"), "counters", "counter", "value") == [("SQ_WAVES", 1024)] * 3


def test_zero_start_is_no_time():
    profile = paste(text_of("rocprof-v2/results_trace.csv").replace(f",{START},", ",0,"))
    assert rows(profile, "kernels", "duration_ns") == [(None,), (42_000,), (9000,)]
