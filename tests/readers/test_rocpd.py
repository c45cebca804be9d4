import gzip
import sqlite3
from contextlib import closing

import pytest
from rocm_samples import BLUR, LAUNCHES, START, launches, read, rocpd_database, rows, rpd_database

from profilo_pipeline.errors import InputError
from profilo_pipeline.profiles.readers import _sqlite


def test_rocprofv3_database(tmp_path):
    profile = read(rocpd_database(tmp_path / "what? #1.db"))
    assert profile.formats == ("rocpd",)
    assert launches(profile) == LAUNCHES
    assert rows(profile, "kernels", "device", "grid_size", "correlation_id")[0] == (2, 65536, 1)
    assert rows(profile, "copies", "kind", "device", "bytes") == [("device_to_host", 2, 4096)]
    assert rows(profile, "operators", "name") == [("frame",)]
    assert rows(profile, "devices", "device", "arch", "compute_units") == [(2, "gfx942", 304)]
    assert "never-read" not in str([table.rows() for table in profile.tables.values()])
    assert [file.name for file in tmp_path.glob("*.db*")] == ["what? #1.db"]


def test_counters_mark_the_times_as_slowed(tmp_path):
    profile = read(rocpd_database(tmp_path / "a.db", [(BLUR, 2, 1, START, START + 40_001, "SQ_WAVES", 1024.0)]))
    assert rows(profile, "kernels", "timing") == [("counters",)] * 3
    assert rows(profile, "counters", "counter", "value", "duration_ns") == [("SQ_WAVES", 1024, 40_001)]


def test_database_beside_its_csv_export_counts_once(tmp_path):
    assert launches(read(rocpd_database(tmp_path / "7_results.db"), "rocprofv3/app_kernel_trace.csv")) == LAUNCHES


def test_rpd(tmp_path):
    profile = read(rpd_database(tmp_path / "trace.rpd"))
    assert launches(profile) == LAUNCHES
    assert rows(profile, "kernels", "grid_size") == [(65536,), (65536,), (None,)]
    assert rows(profile, "copies", "kind", "bytes") == [("host_to_device", 4096)]
    assert list(profile["host_calls"]["name"]) == ["hipLaunchKernel", "hipExtModuleLaunchKernel", "hipMemcpy"]
    assert rows(profile, "operators", "name") == [("frame",)]
    assert rows(profile, "telemetry", "metric", "value") == [("clock", 1700)]


def test_gzipped_and_cut_off(tmp_path):
    whole = rocpd_database(tmp_path / "a.db").read_bytes()
    (tmp_path / "a.db.gz").write_bytes(gzip.compress(whole))
    assert launches(read(tmp_path / "a.db.gz")) == LAUNCHES
    (tmp_path / "cut.db").write_bytes(whole[:9000])
    with pytest.raises(InputError, match="damaged database"):
        read(tmp_path / "cut.db")


def test_endless_view_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(_sqlite, "SECONDS_ALLOWED", 0)
    path = rocpd_database(tmp_path / "a.db")
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) AS name FROM n"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"DROP TABLE kernels; CREATE VIEW kernels AS {endless}")
    with pytest.raises(InputError, match="does not end"):
        read(path)
