import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner, Result

from vicinal.cli.main import app
from vicinal.cli.preview import sheet


@pytest.fixture
def vicinal(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[..., Result]:
    """Runs the command in an empty folder. An exception that would be a traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def photos(tmp_path: Path) -> Path:
    """Ten JPEGs of different sizes in two classes."""
    rng = np.random.default_rng(0)
    for number in range(10):
        path = tmp_path / "photos" / ("cat", "owl")[number % 2] / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (48 + number, 64, 3), np.uint8)).save(path)
    return tmp_path / "photos"


@pytest.fixture
def clips(tmp_path: Path) -> Path:
    """Six tones of different lengths at 8 kHz in two classes."""
    soundfile = pytest.importorskip("soundfile")
    for number in range(6):
        path = tmp_path / "clips" / ("no", "yes")[number % 2] / f"{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, 0.4 * np.sin(np.arange(4000 + 300 * number) * (0.3 + 0.1 * number)), 8000)
    return tmp_path / "clips"


@pytest.fixture
def texts(tmp_path: Path) -> Path:
    """Twelve rows with an id, a text and an intent."""
    rows = [f"{row:03},Please tell me where my card number {row} has gone today,{'ab'[row % 2]}\n" for row in range(12)]
    (tmp_path / "texts.csv").write_text("id,text,intent\n" + "".join(rows))
    return tmp_path / "texts.csv"


@pytest.fixture
def record() -> Callable[[str], list[dict]]:
    """Reads the items' lines of a record."""
    return lambda path: [json.loads(line) for line in Path(path).read_text().splitlines()[1:]]


@pytest.fixture
def contents() -> Callable[[str], dict[str, bytes]]:
    """Reads all the files in a folder, hidden ones too."""
    return lambda root: {
        str(path.relative_to(root)): path.read_bytes() for path in Path(root).rglob("*") if path.is_file()
    }


@pytest.fixture
def strips(monkeypatch):
    """The tiles of the last sheet: for each sample, the original and then its draws."""
    seen = []
    lay_out = sheet.lay_out

    def watched(strips, title):
        seen[:] = strips
        return lay_out(strips, title)

    monkeypatch.setattr(sheet, "lay_out", watched)
    return seen
