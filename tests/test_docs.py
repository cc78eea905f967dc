"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import sys
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from PIL import Image

import vicinal as vc

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(?P<indent> *)```(?P<language>\w*).*\n(?P<code>(?s:.*?))^ *```$", re.MULTILINE)
LINK = re.compile(r"\]\(([^)\s]+)")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    """Each Python block, compiled so that a traceback gives its line in the page."""
    text = page.read_text(encoding="utf-8")
    for block in FENCE.finditer(text):
        if block["language"] == "python":
            code = re.sub(f"(?m)^{block['indent']}", "", block["code"])
            yield compile("\n" * text.count("\n", 0, block.start("code")) + code, str(page), "exec")


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def write_photos(folder):
    rng = np.random.default_rng(0)
    for split, count in [("train", 6), ("val", 2)]:
        for label in ("cat", "dog"):
            (folder / split / label).mkdir(parents=True)
            for number in range(count):
                photo = Image.fromarray(rng.integers(0, 256, (8, 8, 3), np.uint8))
                photo.resize(rng.integers(256, 340, 2).tolist()).save(folder / split / label / f"{number}.jpg")


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    blocks = list(examples(page))
    assert len(blocks) == page.read_text(encoding="utf-8").count("```python")
    write_photos(tmp_path)
    monkeypatch.chdir(tmp_path)
    # A real module, since dataclasses and pickle look theirs up.
    module = ModuleType(f"page_{page.stem}")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for block in blocks:
        exec(block, vars(module))


@each_page
def test_relative_links_resolve(page):
    for link in map(urlsplit, LINK.findall(prose(page))):
        if not link.scheme:
            target = page.parent / unquote(link.path) if link.path else page
            assert target.exists(), link.geturl()
            if link.fragment and target.suffix == ".md":
                assert link.fragment in anchors(target), link.geturl()


def test_there_are_examples_and_links_to_check():
    assert any(list(examples(page)) for page in PAGES)
    assert any(not urlsplit(link).scheme for page in PAGES for link in LINK.findall(prose(page)))


def test_the_manual_names_every_op():
    manual = "".join(map(prose, PAGES))
    for module in (vc, vc.image, vc.audio, vc.text, vc.search):
        for name in module.__all__:
            if isinstance(kind := getattr(module, name), type) and issubclass(kind, vc.Op):
                assert re.search(rf"`(\w+\.)?{name}\b", manual), name


def test_the_gallery_shows_every_image_op(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["gallery.py", str(tmp_path)])
    sheets = runpy.run_path(str(ROOT / "examples" / "gallery.py"), run_name="__main__")["SHEETS"]
    exported = {name for name, kind in vars(vc.image).items() if isinstance(kind, type) and issubclass(kind, vc.Op)}
    assert {name for entries in sheets.values() for name, *_ in entries} == exported
    sections = (ROOT / "docs" / "gallery.md").read_text(encoding="utf-8").split("\n## ")
    for sheet, entries in sheets.items():
        file = f"gallery-{sheet}.jpg"
        (section,) = (section for section in sections if file in section)
        assert all(f"`{name}`" in section for name, *_ in entries), sheet
        with Image.open(tmp_path / file) as fresh, Image.open(ROOT / "docs" / "images" / file) as kept:
            # Coarsely, since fonts and JPEG libraries differ a little.
            assert np.abs(np.subtract(fresh.resize((24, 16)), kept.resize((24, 16)), dtype=int)).max() < 20, sheet


def test_moving_over_names_every_transform_of_torchvision():
    from torchvision.transforms import v2

    page = prose(ROOT / "docs" / "moving-over.md").partition("\n## timm")[0]
    kinds = {name for name, kind in vars(v2).items() if isinstance(kind, type) and issubclass(kind, v2.Transform)}
    assert {name for name in kinds if not re.search(rf"`{name}\b", page)} == {"Transform"}
