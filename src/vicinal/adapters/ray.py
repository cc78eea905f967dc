"""What we ask of Ray: actors that come back after a crash, and tasks that yield."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from vicinal.core.extras import require

_RETRIES = 5  # of a call whose process died. Not for ever, as the call itself may be what kills it


def _ray() -> Any:
    ray = require("ray", "ray", "vicinal.ray")
    if not ray.is_initialized():
        raise RuntimeError("vicinal.ray needs a cluster. Call ray.init() first.")
    return ray


class Node(NamedTuple):
    id: str
    cpus: int


def nodes() -> list[Node]:
    """The living ones that have CPUs, in an order that every driver finds."""
    living = (node for node in _ray().nodes() if node["Alive"])
    found = sorted(Node(node["NodeID"], int(node["Resources"].get("CPU", 0))) for node in living)
    if not any(node.cpus for node in found):
        raise RuntimeError("No node of the Ray cluster has a CPU.")
    return [node for node in found if node.cpus]


class _Host:
    """Builds its object at the first call. The recipe comes with each, so a restart always finds it."""

    def __init__(self) -> None:
        self._lock, self._guest = threading.Lock(), None

    def call(self, recipe: list[Any], method: str, *arguments: Any) -> Any:
        with self._lock:
            self._guest = self._guest or results(recipe)[0]()
        return getattr(self._guest, method)(*arguments)


class Actor(NamedTuple):
    handle: Any
    recipe: list[Any]  # one reference, which Ray would fetch for every call if it were not in a list

    def call(self, method: str, *arguments: Any) -> Any:
        """For `results`."""
        return self.handle.call.remote(self.recipe, method, *arguments)


def start_actors(build: Callable[[], Any], places: Sequence[Node], options: Mapping[str, Any]) -> list[Actor]:
    """One at each place, with a thread for each of its CPUs. They reserve none, so they never wait for room."""
    ray = _ray()
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    recipe, host, actors = [ray.put(build)], ray.remote(_Host), []
    # An actor that asks for nothing at all is put on a random node.
    usual = {"num_cpus": 0, "memory": 1 << 20, "max_restarts": -1, "max_task_retries": _RETRIES}
    for node in places:
        own = {"max_concurrency": node.cpus, "scheduling_strategy": NodeAffinitySchedulingStrategy(node.id, soft=True)}
        actors.append(Actor(host.options(**usual | own | dict(options)).remote(), recipe))
    return actors


def results(calls: Sequence[Any]) -> list[Any]:
    """What a call raised is raised as it was."""
    ray = require("ray", "ray", "vicinal.ray")
    try:
        return list(ray.get(list(calls)))
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error


def streaming_task(
    function: Callable[[Any, Any], Iterator[Any]], first: Any, options: Mapping[str, Any]
) -> Callable[[Any], Generator[Any, None, None]]:
    """`function(first, second)` as a function of `second`. Closing what it returns cancels the task."""
    ray = _ray()
    stored, task = ray.put(first), ray.remote(function).options(**options)

    def run(second: Any) -> Generator[Any, None, None]:
        stream = task.remote(stored, second)
        try:
            for item in stream:
                yield from results([item])
        finally:
            ray.cancel(stream)

    return run
