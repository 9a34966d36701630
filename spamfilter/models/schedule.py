"""When a fit is too old to keep."""

from spamfilter.counts import Totals

GROWTH = 0.1


def outgrown(fitted: Totals, now: Totals, growth: float = GROWTH) -> bool:
    """Tell whether either class has changed by a share of its size, so that n messages cost about log n fits."""
    return abs(now.ham - fitted.ham) > growth * fitted.ham or abs(now.spam - fitted.spam) > growth * fitted.spam
