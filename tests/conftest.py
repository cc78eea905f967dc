import pytest
from support import folders


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """An ImageFolder's root with 70 files of mixed kinds and sizes. Tests that change files make their own."""
    return folders.mixed(tmp_path_factory.mktemp("data") / "train", 70)


@pytest.fixture(autouse=True, scope="session")
def _own_cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VICINAL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def splice_all(monkeypatch):
    """Small JPEGs are normally decoded whole. This sends them through the splicer too."""
    monkeypatch.setattr("vicinal.image.codec.jpeg.file._SMALLEST_SPLICE", 0)
