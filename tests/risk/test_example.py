import re
import runpy
import sys
from pathlib import Path

from PIL import Image


def test_the_kernel_lowers_the_vicinal_risk_and_the_error_on_new_points(tmp_path, monkeypatch, capsys):
    script = Path(__file__).parents[2] / "examples" / "vicinal_boundary.py"
    monkeypatch.setattr(sys, "argv", [str(script), str(tmp_path / "boundary.png")])
    runpy.run_path(str(script), run_name="__main__")
    printed = capsys.readouterr().out
    for figure in ("vicinal risk", "new points"):
        without, with_kernel = map(float, re.findall(rf"{figure} ([\d.]+)", printed))
        assert with_kernel < without
    assert len(Image.open(tmp_path / "boundary.png").getcolors(1 << 20)) > 100
