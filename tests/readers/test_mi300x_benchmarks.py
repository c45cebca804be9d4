import json

import pytest
from log_samples import paste, read, readings, results, stores, values, warns

from profilo_pipeline.errors import InputError


def test_monitoring_keeps_the_cards_apart():
    profile = read("mi300x-benchmarks/monitoring")
    assert readings(profile, "gpu_busy", device=0) == [5, 95, 40]
    assert readings(profile, "gpu_busy", device=1) == [0, 0, 0]
    assert readings(profile, "memory_used", device=0) == [25, 50, 50]
    assert (readings(profile, "power", device=0), readings(profile, "power_cap")) == ([150, 640.5, 300], [])
    assert (readings(profile, "cpu_busy"), readings(profile, "host_memory_used")) == ([10], [10])


def test_mislabelled_temperatures_give_the_hotter():
    profile = read("mi300x-benchmarks/monitoring")
    assert readings(profile, "temperature", device=0) == [50, 71, 60]
    assert warns(profile, "edge temperature")


def test_result_log_and_monitoring_are_one_run():
    profile = read("mi300x-benchmarks")
    assert len({process for rows in profile.tables.values() for process in rows["process"]}) == 1
    assert not warns(profile, "separate runs")
    assert set(results(profile, "avg_latency")) == {0.25e9}
    assert json.loads(profile["benchmarks"]["parameters"][0])["batch_size"] == 4
    assert (values(profile, "Duration"), values(profile, "monitored until")) == ([6.5e9], [8.5e9])
    assert not stores(profile, "KEY=value")


def test_two_real_runs_stay_two(corpus):
    profile = read(corpus / "mi300x-benchmarks")
    assert profile["telemetry"]["process"].n_unique() == 2
    assert len(readings(profile, "gpu_busy", device=0)) < 60


@pytest.mark.parametrize(
    "rows",
    [
        "1770120000,card0,5,2.000,500\n1770120005,card0,95,2.000,1.000\n",
        "1770120000;card0;5;2.000;500\n1770120005;card0;95;2.000;1.000\n",
        "1770120000;card0;5;2.000.000;500.000\n1770120005;card0;95;2.000.000;1.000.000\n",
        '1770120000,card0,5,"2,000",500\n1770120005,card0,95,"2,000","1,000"\n',
        "1770120000,card0,5,2000.0,500.0\n1770120005,card0,95,2E+03,1000.00\n",
    ],
)
def test_byte_counts_however_they_are_grouped(rows):
    header = "timestamp,device,gpu_use_percent,vram_total_bytes,vram_used_bytes\n"
    assert readings(paste(header.replace(",", rows[10]) + rows), "memory_used") == [25, 50]


def test_more_memory_used_than_there_is_is_refused():
    with pytest.raises(InputError, match="above its vram_total_bytes"):
        paste("timestamp,device,gpu_use_percent,vram_total_bytes,vram_used_bytes\n1770120000,card0,5,2,500\n")
