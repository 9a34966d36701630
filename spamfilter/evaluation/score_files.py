"""Files of `ham SCORE` and `spam SCORE` lines, by which filters are compared."""

import math

import numpy as np

from spamfilter.display import printable
from spamfilter.errors import SourceError
from spamfilter.evaluation.metrics import Floats
from spamfilter.evaluation.replay import Trial
from spamfilter.results import decide
from spamfilter.settings import Settings


def write_scores(path: str, trial: Trial) -> None:
    with open(path, "w", encoding="utf-8") as file:
        for is_spam, log_odds in zip(trial.is_spam, trial.log_odds.tolist(), strict=True):
            file.write(f"{'spam' if is_spam else 'ham'} {log_odds}\n")


def read_scores(path: str, settings: Settings) -> Trial:
    """Read log-odds or, if every score is from 0 to 1, probabilities. Verdicts follow from the settings."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            rows = [_row(line, f"{path}, line {n}") for n, line in enumerate(file, 1) if line.strip()[:1] not in "#"]
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise SourceError(f"{path} is not a score file: it is not UTF-8 text") from error
    if not rows:
        raise SourceError(f"{path} holds no scores")
    is_spam, scores = map(np.array, zip(*rows, strict=True))
    log_odds = _logit(scores) if scores.min() >= 0 and scores.max() <= 1 else scores
    verdicts = [decide(score, settings.cost_ratio, settings.unsure_above) for score in log_odds]
    return Trial(printable(path), is_spam, log_odds, verdicts)


def _row(line: str, where: str) -> tuple[bool, float]:
    try:
        label, score = line.lower().split()
        if label in ("ham", "spam") and math.isfinite(float(score)):
            return label == "spam", float(score)
    except ValueError:
        pass
    raise SourceError(f"{where}: expected `ham SCORE` or `spam SCORE`, with a finite number")


def _logit(chances: Floats) -> Floats:
    """Convert to log-odds. 0 and 1 go just beyond the other scores, so ranks hold and log loss stays finite."""
    with np.errstate(divide="ignore"):
        log_odds = np.log(chances) - np.log1p(-chances)
    edge = np.abs(log_odds[np.isfinite(log_odds)]).max(initial=math.log(1e6)) + 1
    return np.asarray(np.clip(log_odds, -edge, edge))
