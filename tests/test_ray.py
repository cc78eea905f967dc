"""A local Ray cluster of two nodes, on loopback."""

import os
import re
import secrets
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import jpegs
from support.epochs import TRAINING, Dataset, make, rows
from support.pictures import noise

import vicinal as vc
from vicinal import image, search

OPTIONS = {"batch_size": 8, "shuffle": True, "seed": 0}


@pytest.fixture(scope="module", autouse=True)
def ray():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # or Ray writes one into the home folder
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps to loopback
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        import ray
        from ray.cluster_utils import Cluster

        # Even with no dashboard and no usage statistics, that process asks for a cloud's metadata.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        cluster = Cluster()
        for _ in range(2):
            cluster.add_node(num_cpus=1, include_dashboard=False, node_ip_address="127.0.0.1")
        ray.init(cluster.address, log_to_driver=False, _node_ip_address="127.0.0.1")
        yield ray
        ray.shutdown()
        cluster.shutdown()


def test_the_bytes_are_a_local_runs_even_if_a_worker_is_killed(ray, train):
    source = vc.ImageFolder(train)
    local, loader = make(source, TRAINING, group_size=3), vc.ray.Loader(source, TRAINING, group_size=3, **OPTIONS)
    for _ in range(2):
        assert rows(loader) == rows(local)
    decoded = loader.stats()["cache"]["layers"]["decoded"]
    assert (decoded["hits"], decoded["misses"]) == (70, 70)

    def whereabouts():
        ask = lambda _: (os.getpid(), ray.get_runtime_context().get_node_id())  # noqa: E731
        return dict(ray.get([actor.handle.__ray_call__.remote(ask) for actor in loader._layers._actors]))

    before, batches = whereabouts(), []
    assert len(set(before.values())) == 2
    loader.batch_size, loader._pace = 2, type(loader._pace)(2)  # so that most of the epoch is still to do
    for batch in loader:
        batches.append(batch)
        if len(batches) == 1:
            os.kill(min(before), signal.SIGKILL)
    assert rows(batches) == rows(local)
    assert len(whereabouts().keys() - before.keys()) == 1


def test_pictures_travel_as_bytes_and_everything_else_survives_the_way(monkeypatch):
    """The workers run in this process here, as starting two for each pipeline would take most of a minute."""
    import ray.cloudpickle as pickle

    sent = []

    def travel(answers):
        sent.extend(pickle.loads(pickle.dumps(answer)) for answer in answers)
        return sent[-len(answers) :]

    def actor(build):
        worker = pickle.loads(pickle.dumps(build))()
        return SimpleNamespace(call=lambda method, *arguments: getattr(worker, method)(*arguments))

    monkeypatch.setattr("vicinal.adapters.ray.start_actors", lambda build, places, _: [actor(build) for _ in places])
    monkeypatch.setattr("vicinal.adapters.ray.results", travel)
    pictures, labels = noise(20, 24, 30, 3), np.arange(20) % 4
    boxes = [np.array([[2, 3, 20, 15], [10, 1, 28, 22]][: row % 3]).reshape(-1, 4) for row in range(20)]
    marked = vc.Arrays(pictures, labels, pictures[..., 0] // 64, boxes, [np.arange(len(each)) for each in boxes])
    turn, floats = image.RandomAffine(40, (0.4, 0.4)), image.ToTensor()
    group = vc.Lambda(lambda stack, _: stack[::-1], batched=True)
    cases = [
        (marked, [turn, floats, image.SanitizeBoundingBoxes(min_visibility=0.6)]),
        (marked, [turn, image.Mosaic(num_classes=4), turn]),
        (marked, [vc.Views([turn], 2), floats, image.RandomErasing()]),
        (vc.Arrays(pictures), [vc.Refurbish([turn], 2), group, turn]),
        (Dataset(20, lambda index: (noise(9, 9, 3, seed=index), index // (index != 7))), [turn]),
        (vc.Arrays([f"the card number {word} was lost" for word in "abcdefghijk"]), [vc.text.SwapWords(0.5)]),
        (vc.Arrays([np.ones(900 + row, "f") for row in range(11)], sample_rate=8000), [vc.audio.WhiteNoise(10)]),
    ]
    for source, ops in cases:
        sent.clear()
        options = {"pipeline": vc.Compose(ops), "group_size": 2, "on_error": "skip", "threads": 1, **OPTIONS}
        for ours, theirs in zip(vc.ray.Loader(source, workers=3, **options), vc.Loader(source, **options), strict=True):
            np.testing.assert_equal(vars(ours), vars(theirs))
        if ops[-1] is not turn and source is marked:
            first = sent[-1].parcel.items[0]
            assert getattr(first, "items", [first])[0].dtype == np.uint8

    failing = vc.Lambda(lambda sample, _: sample / (1 / int(sample[0] != 5)))
    with pytest.raises(vc.SampleError, match="sample 5") as caught:
        list(vc.ray.Loader(Dataset(20), failing, workers=3, threads=1, **OPTIONS))
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_step_of_ray_data_gives_the_loaders_bytes_however_ray_cuts_its_batches(ray):
    files = [jpegs.encode(jpegs.scene(40 + row, 50)) for row in range(12)]
    step = vc.ray.Augment(TRAINING, "file", "id", seed=0, epoch=3)
    dataset = ray.data.from_items([{"id": row, "file": file} for row, file in enumerate(files)][::-1])
    found = {row["id"]: row["file"] for row in dataset.map_batches(step, batch_size=5).take_all()}
    loader = make(vc.Arrays(list(map(vc.image.codec.reading.decoded, files))), TRAINING, batch_size=12)
    loader.set_epoch(3)
    np.testing.assert_equal(found, dict(zip(loader.peek().indices, loader.peek().inputs, strict=True)))


def test_a_step_moves_targets_and_takes_texts_as_keys():
    pictures, names = noise(4, 9, 9, 3), np.array(list("abcd"), object)
    step = vc.ray.Augment(image.RandomCrop(3), "x", "name", seed=0, targets={"masks": "y"})
    whole = step({"x": pictures, "y": pictures[..., 0], "name": names})
    np.testing.assert_equal(whole["y"], whole["x"][..., 0])
    np.testing.assert_equal(
        step({"x": pictures[2:], "y": pictures[2:, ..., 0], "name": names[2:]})["x"], whole["x"][2:]
    )
    with pytest.raises(ValueError, match=r"no column 'y'\. The batch has 'x', 'name'"):
        step({"x": pictures, "name": names})
    with pytest.raises(vc.DecodeError, match="row 'a'"):
        step({"x": np.array([b"junk"], object), "y": pictures[:1], "name": names[:1]})


def test_trials_run_as_tasks_with_their_stages_and_failures():
    driver = os.getpid()

    def score(policy):
        assert os.getpid() != driver
        if len(repr(policy)) % 3 == 0:
            raise KeyError("planted")
        yield from (0, len(repr(policy)))

    result = search.run(vc.ray.as_tasks(score), search.AutoAugmentSpace(), "random", trials=8, workers=2)
    assert {trial.state for trial in result.trials} == {"complete", "failed"}
    for trial in result.trials:
        size = len(repr(trial.policy))
        assert trial.score == size if size % 3 else trial.error == "KeyError: 'planted'"


def test_the_manuals_examples_run(train, tmp_path, monkeypatch):
    shutil.copytree(train, tmp_path / "train")
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[1] / "docs" / "ray.md").read_text()
    blocks, names = re.findall(r"^```py\n(.*?)^```", page, re.MULTILINE | re.DOTALL), {}
    assert len(blocks) == 3
    for block in blocks:
        exec(block, names)
