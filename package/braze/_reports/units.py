"""Sizes, times and counts as short text."""


def _scaled(value: float, units: tuple[str, ...]) -> str:
    for unit in units[:-1]:
        if value < 999.5:
            return f"{value:.3g} {unit}"
        value /= 1000
    return f"{value:,.0f} {units[-1]}" if value >= 999.5 else f"{value:.3g} {units[-1]}"


def byte_text(nbytes: float) -> str:
    """Such as "8.39 MB"."""
    return _scaled(nbytes, ("B", "kB", "MB", "GB", "TB"))


def time_text(seconds: float) -> str:
    """Such as "1.25 ms"."""
    return _scaled(seconds * 1e9, ("ns", "us", "ms", "s"))


def counted(count: int, noun: str) -> str:
    """Such as "2 kernels"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
