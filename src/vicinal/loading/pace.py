"""How many samples go into a chunk. No result depends on it.

A chunk should be long enough for its Python to be a small share of it, and short enough to spread over the threads.
"""

_SECONDS, _REMOTE_SECONDS = 0.03, 0.2
_BYTES = 16 << 20  # of output
_GROWTH = 16  # a small chunk's time is mostly overhead, so it says little about a much larger one's


class Pace:
    def __init__(self, batch_size: int, pieces: int = 0) -> None:
        """With `pieces`, each chunk is done in so many at once, on other machines."""
        self._seconds, self._bytes = _REMOTE_SECONDS if pieces else _SECONDS, _BYTES * max(pieces, 1)
        self.size = 1
        self.settled = False
        self._most = min(max(4 * batch_size, 16), 1024) * max(pieces, 1)  # bounds the reading ahead

    def observe(self, samples: int, seconds: float, row_bytes: int) -> None:
        fitting = max(int(min(self._seconds * samples / seconds, self._bytes / max(row_bytes, 1), self._most)), 1)
        if not self.settled:
            self.settled = fitting <= 2 * samples
            self.size = fitting if self.settled else max(self.size, min(fitting, _GROWTH * samples))
        elif 2 * samples >= self.size or seconds > self._seconds:
            self.size = (self.size + fitting + (fitting > self.size)) // 2

    def next_size(self, left: int, threads: int) -> int:
        """Shorter near the end of an epoch, so that the threads finish together."""
        return min(self.size, max(left // threads, self.size // 4, 1), left)
