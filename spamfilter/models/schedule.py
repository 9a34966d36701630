"""When a fit is too old to keep."""

from spamfilter.counts import Totals

GROWTH = 0.1


def outgrown(fitted: Totals, now: Totals) -> bool:
    """Tell whether either class has changed in size by a tenth, so that n messages cost about log n fits."""
    return abs(now.ham - fitted.ham) > GROWTH * fitted.ham or abs(now.spam - fitted.spam) > GROWTH * fitted.spam
