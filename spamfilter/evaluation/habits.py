"""Simulate the feedback that users of several habits give after each verdict."""

from typing import Literal, NamedTuple

from spamfilter.counts import BULK, DELIBERATE, HAM, INFERRED, SPAM, Basis, Label
from spamfilter.results import Verdict

Feedback = Literal["immediate", "delayed", "mistakes", "folders"]
LEFT_IN_INBOX = 0.05  # the usual share of missed spam that someone reads and forgets to drag


class Habit(NamedTuple):
    feedback: Feedback = "immediate"
    delay: int = 0  # messages between a verdict and its lesson
    wrong: float = 0.0  # the share of lessons with the wrong label; with folders, of the missed spam

    def lesson(self, is_spam: bool, verdict: Verdict, draw: float) -> tuple[Label, Basis] | None:
        """Return what is taught about a message, if anything. `draw` is a random number from 0 to 1."""
        slips = draw < self.wrong
        if self.feedback == "folders":
            if verdict == "spam":  # it was filed; nobody opens spam there, and ham is dragged out
                return None if is_spam else (HAM, DELIBERATE)
            return (SPAM, DELIBERATE) if is_spam and not slips else (HAM, INFERRED)
        label: Label = SPAM if is_spam != slips else HAM
        if self.feedback == "mistakes":
            return None if verdict == (SPAM if is_spam else HAM) else (label, DELIBERATE)
        return label, BULK
