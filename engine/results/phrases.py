"""Lists and numbers, as the sentences about a result spell them."""

from collections.abc import Sequence


def listed(names: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def percent(share: float) -> str:
    """Never rounds a mistake away to 100%."""
    return "100%" if share == 1 else f"{min(share, 0.999):.1%}"


def metric_text(value: float, numeric: bool) -> str:
    """An accuracy or, for a numeric label, an error."""
    if not numeric:
        return percent(value)
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def nats(cost: float) -> str:
    """An example's share, where a thousandth can matter."""
    return f"{cost:z.2f}" if abs(cost) >= 0.1 else f"{cost:z.3f}"


def time_left(seconds: float | None) -> str:
    if seconds is None or seconds < 1:
        return ""
    return f"about {seconds:.0f} s left" if seconds < 90 else f"about {seconds / 60:.0f} min left"
