"""Each image op alone on one thread, as a single call and as a batch, beside torchvision, Albumentations and Kornia."""

import time
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import torch
from torchvision import tv_tensors

from benchmarks import colour_cases, geometry_cases, harness, peers, policy_cases
from benchmarks.cases import BOXES, Case
from benchmarks.harness import OURS
from benchmarks.workloads import files

BATCH_SIZES = {32: 256, 224: 32, 1024: 4}  # by the side in pixels
TURN_SECONDS = 0.01
HOPELESS_SECONDS = 0.01  # a call this long has no overhead for a batch to save
RANDOM_SAMPLES = 16  # in each turn, since what a random op costs depends on its draws
Calls = dict[str, Callable[[], Any]]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--sides", type=int, nargs="+", choices=BATCH_SIZES, default=list(BATCH_SIZES), help="pixels")
    options = parser.parse_args()
    torch.set_num_threads(1)
    photos = [peers.read_pil(path) for path in files(options.data / "photos")[:4]]
    summary = []
    for side in options.sides:
        stack = np.stack([photo.resize((side, side)) for photo in photos] * (BATCH_SIZES[side] // len(photos)))
        cases = geometry_cases.cases(side) | colour_cases.cases(side) | policy_cases.cases(side)
        rows, singles, batches = [], {}, {}
        for name, case in harness.matching(options.rows, cases).items():
            harness.note(f"{side} px: {name}")
            single, batch = measure(case, stack, options)
            rows.append([name, *_cells(single, singles, name), *_cells(batch, batches, name)])
        columns = ["Op", "One call", "Fastest peer", "Speed", "In a batch", "Fastest peer", "Speed"]
        harness.table(f"{side}x{side} pixels, in batches of {len(stack)}: µs for an image", columns, rows)
        if singles and batches:
            one, many, worst = (
                geometric_mean(singles.values()),
                geometric_mean(batches.values()),
                min(batches, key=batches.get),
            )
            summary.append(
                [
                    str(side),
                    *harness.against(one, 1, 1 if side >= 224 else None),
                    *harness.against(many, 1, 2),
                    f"{batches[worst]:.2f}x ({worst})",
                    harness.target(batches[worst], 0.9),
                ]
            )
    columns = ["Side", "One call", "Target", "In a batch", "Target", "Lowest in a batch", "Target"]
    harness.table("Geometric means of the speed against the fastest peer", columns, summary)


def _cells(times: dict[str, float], speeds: dict[str, float], name: str) -> list[str]:
    theirs = {peer: seconds for peer, seconds in times.items() if peer != OURS}
    if not theirs:
        return [harness.figure(1e6 * times[OURS]) if times else "", "", ""]
    fastest = min(theirs, key=theirs.get)
    speeds[name] = theirs[fastest] / times[OURS]
    peer = f"{harness.figure(1e6 * theirs[fastest])} ({fastest.partition(',')[0]})"
    return [harness.figure(1e6 * times[OURS]), peer, f"{speeds[name]:.2f}x"]


def measure(case: Case, stack: np.ndarray, options: Any) -> tuple[dict[str, float], dict[str, float]]:
    """Seconds for an image, by contender: in a single call, and in a batch."""
    side, least = stack.shape[1], RANDOM_SAMPLES if case.ours.is_random else 1
    stack, boxes = stack[..., :1].copy() if case.grey else stack, BOXES * side
    targets = {"boxes": [boxes] * len(stack), "labels": np.arange(len(stack))}
    given = {case.targets: targets[case.targets]} if case.targets else {}
    each = {} if case.targets == "labels" else harness.matching(options.peers, _one_by_one(case, stack, boxes))
    single = {name: partial(call, samples[0]) for name, (call, samples) in each.items()}
    if single:
        single[OURS] = partial(case.ours, stack[0], **{name: entries[0] for name, entries in given.items()})
    singles = take_turns(single, options.epochs, least)
    batch = harness.matching(options.peers, _all_at_once(case, stack))
    best = min((singles[name] for name in each), default=0)
    for peer in ("Kornia", "torchvision"):
        tensor_times = [seconds for name, seconds in singles.items() if name.startswith(peer) and "PIL" not in name]
        if min(tensor_times, default=0) > max(4 * best, HOPELESS_SECONDS):
            batch = {name: call for name, call in batch.items() if not name.startswith(peer)}
    for name in sorted(each, key=singles.get)[:2]:
        if singles[name] <= max(2 * best, HOPELESS_SECONDS):
            batch |= _looped(name, *each[name])
    batches = take_turns(batch | {OURS: partial(case.ours.batch, stack, **given)}, options.epochs, least / len(stack))
    return singles, {name: seconds / len(stack) for name, seconds in batches.items()}


def _one_by_one(case: Case, stack: np.ndarray, boxes: np.ndarray) -> dict[str, tuple[Callable[[Any], Any], list[Any]]]:
    """Each peer's call on one sample, and the samples in its own form."""
    arrays = list(stack[..., 0] if case.grey else stack)
    vision, tensors, pictures = case.torchvision, peers.as_tensor(stack), list(map(peers.as_pil, arrays))
    if vision and case.targets == "boxes":
        marked = tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=stack.shape[1:3])
        vision = lambda sample: case.torchvision(sample, marked)[0]  # noqa: E731
    calls = {
        "torchvision, PIL": (case.takes_pil and vision, pictures),
        # Some of a tensor's ops are fastest with its channels last in memory, and others with them first.
        "torchvision, tensors": (vision, list(tensors.contiguous())),
        "torchvision, channels last": (vision, list(tensors)),
        "Albumentations": (
            case.albumentations and (lambda array: case.albumentations(image=array)["image"]),
            arrays,
        ),
        "Pillow": (case.pillow, pictures),
    }
    if case.kornia and not case.ours.mixes:
        calls["Kornia"] = (case.kornia, list((tensors.contiguous() / 255)[:, None]))
    return {name: pair for name, pair in calls.items() if pair[0]}


def _all_at_once(case: Case, stack: np.ndarray) -> Calls:
    """torchvision gives a whole batch the same draws. Kornia gets its floats ready made."""
    tensors, calls = peers.as_tensor(stack), {}
    labels = [torch.arange(len(stack))] if case.targets == "labels" else []
    if case.torchvision and case.targets != "boxes":
        for name, batch in (("batched", tensors.contiguous()), ("batched, channels last", tensors)):
            calls[f"torchvision, {name}"] = lambda batch=batch: _own(case.torchvision(batch, *labels), batch)
    if case.kornia:
        floats = tensors.contiguous() / 255
        calls["Kornia, batched"] = lambda: _own(case.kornia(floats), floats)
    return calls


def _looped(name: str, call: Callable[[Any], Any], samples: list[Any]) -> Calls:
    """As a list of results, and written into a stack that is used again, which spares the peer fresh memory."""
    calls = {name: lambda: [_own(call(sample), sample) for sample in samples]}
    results = [np.asarray(call(sample)) for sample in samples[:4]]
    if len({result.shape for result in results + [np.asarray(call(samples[0])) for _ in range(8)]}) == 1:
        stack = np.empty((len(samples), *results[0].shape), results[0].dtype)

        def into_stack() -> None:
            for row, sample in zip(stack, samples, strict=True):
                row[...] = call(sample)

        calls[f"{name}, stacked"] = into_stack
    return calls


def _own(result: Any, given: Any) -> Any:
    """A batch has memory of its own, so a view of the input is copied."""
    if isinstance(result, np.ndarray) and np.may_share_memory(result, given):
        return result.copy()
    if isinstance(result, torch.Tensor) and isinstance(given, torch.Tensor):
        return result.clone() if result.untyped_storage().data_ptr() == given.untyped_storage().data_ptr() else result
    return result


def take_turns(calls: Calls, turns: int, least_calls: float) -> dict[str, float]:
    """The median seconds for each call, after one that isn't counted. A peer three times too slow drops out."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for call in calls.values():
        call()
    for turn in range(turns):
        for name, call in calls.items():
            fastest = min((min(seconds) for peer, seconds in times.items() if seconds and peer != OURS), default=np.inf)
            if name != OURS and turn and min(times[name]) > 3 * fastest:
                continue
            count, start = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - start) < TURN_SECONDS or count < least_calls:
                if name != OURS and elapsed > max(TURN_SECONDS, 3 * fastest * least_calls):
                    break
                call()
                count += 1
            times[name].append(elapsed / count)
    return {name: median(seconds) for name, seconds in times.items()}


if __name__ == "__main__":
    main()
