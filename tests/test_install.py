import runpy
import sys
from pathlib import Path

import pytest

install = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "install.py"))


@pytest.mark.parametrize(("hip", "kept"), [("6.4", True), (None, False)])
def test_a_rocm_build_of_torch_is_pinned_and_a_cpu_build_is_not(tmp_path, monkeypatch, hip, kept):
    (tmp_path / "torch.py").write_text(f"class version: hip, cuda = {hip!r}, None")
    (tmp_path / "torch-2.8.0+rocm6.4.dist-info").mkdir()
    (tmp_path / "torch-2.8.0+rocm6.4.dist-info" / "METADATA").write_text(
        "Name: torch\nVersion: 2.8.0+rocm6.4\nRequires-Dist: sympy==1.13.1\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    torch = install["gpu_torch"](Path(sys.executable))
    assert bool(torch) == kept
    if kept:
        pins = install["constraints_keeping"](torch, "click==8.5.1\nsympy==1.14.0\ntorch==2.13.0\n")
        assert pins.split() == ["click==8.5.1", "torch==2.8.0+rocm6.4"]
