"""How large audio may be."""

MAX_VALUES = 2**29  # in one clip, over all its channels: 2 GiB, or 9 hours of mono at 16 kHz
MAX_RATE = 10**7  # of a file, and to resample to


def too_long(values: float) -> str:
    return f"{values:,.0f} samples, more than the limit of {MAX_VALUES:,} for one clip"
