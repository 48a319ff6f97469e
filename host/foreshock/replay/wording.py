"""Counts and lengths of time, as summaries and reports write them."""

_UNITS_S = {"d": 86_400, "h": 3600, "min": 60}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, length_s in _UNITS_S.items():
        if seconds >= length_s:
            return f"{round(seconds / length_s, 1):g} {unit}"
    return f"{seconds:.1f} s"
