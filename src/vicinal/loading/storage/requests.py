"""The remote reads of one chunk of work."""

from collections.abc import Iterable
from concurrent.futures import Future

from vicinal.loading.storage.places import Places


class Requests:
    """One thread at a time sends and reads. Any may cancel."""

    def __init__(self) -> None:
        self._sent: dict[int, Future[bytes] | None] = {}
        self._is_cancelled = False

    def send(self, places: Places, indices: Iterable[int]) -> None:
        for index in indices:
            if index not in self._sent:
                self._sent[index] = places.request(index)
        if self._is_cancelled:
            self.cancel()

    def read(self, places: Places, index: int) -> bytes:
        return places.read(index, self._sent.get(index))

    def cancel(self) -> None:
        """Whoever waits for one wakes up at once, even in an outage."""
        self._is_cancelled = True
        for request in filter(None, list(self._sent.values())):
            request.cancel()
