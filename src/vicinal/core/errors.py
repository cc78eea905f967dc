"""The errors that name a sample."""


class SampleError(ValueError):
    """A sample could not be read or augmented. The message names it, the cause and the way out."""


class DecodeError(SampleError):
    """A sample could not be read. These are the errors that `on_error="skip"` leaves out."""


class StorageError(RuntimeError):
    """A server or a shard can't be reached, or has changed. No sample is to blame, so `on_error="skip"` skips none."""


class RowError(ValueError):
    """An op can't take one row of its chunk. The loader knows which sample that is, and names it."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


class MixedRowsError(RowError):
    """Rows of different kinds can't be worked on together, though each may be fine alone."""


class UnreadableError(Exception):
    """Some samples of a chunk can't be read. `causes` maps each one's index in the source to its error."""

    def __init__(self, causes: dict[int, Exception]) -> None:
        super().__init__(causes)
        self.causes = causes


def cause_in_words(cause: BaseException) -> str:
    """An error as part of a sentence."""
    if isinstance(cause, OSError) and cause.strerror:
        return cause.strerror
    text = str(cause).rstrip(".")
    return text if type(cause) is ValueError else f"{type(cause).__name__}: {text}".removesuffix(": ")
