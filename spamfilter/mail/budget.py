"""What reading one message may cost, and the boundary around it. Compiled; the C types are in budget.pxd.

Every reader pays for its work in steps, before it does it, and skips what it cannot pay for. A step stands for a byte
that is held or ten nanoseconds, whichever the work takes more of at its worst. So the same mail is cut at the same
place on every run, and memory is bounded. The clock also wears the steps down, in case the machine is slow or a price
too low. It counts only the processor time of this thread and its helper, so a busy machine cuts nothing short.
"""

from functools import lru_cache
from time import thread_time

from spamfilter.display import printable
from spamfilter.errors import SpamfilterError, describe
from spamfilter.mail.limits import MAX_SECONDS, MAX_STEPS

_STEPS = MAX_STEPS
_RESERVE = MAX_STEPS // 6  # that styles and attachments leave for the words
_BETWEEN_LOOKS = 500_000  # steps between two looks at the clock
_LONGEST = 200  # characters of each thing that a report quotes


class Budget:
    def __init__(self, seconds: float = MAX_SECONDS) -> None:
        self.boundary = Boundary()
        self.ran_out = False
        self._is_past_limit = False
        self._left, self._next_look = _STEPS, _STEPS - _BETWEEN_LOOKS
        self._seconds, self._began = seconds, thread_time()

    def is_truncated(self) -> bool:
        """Say whether anything went unread, for whatever reason."""
        return self._is_past_limit or self.is_disturbed()

    def is_disturbed(self) -> bool:
        """Say whether some work was refused or has failed, which may have left its results half made."""
        return self.ran_out or self.boundary.fault != ""

    def note_limit(self, is_past: bool = True) -> None:
        """Note that a limit on size kept something from being read."""
        self._is_past_limit |= is_past

    def spend(self, steps: int) -> bool:
        """Pay for some work, or return False if it is not to be done."""
        return self._pay(steps, 0)

    def spare(self, steps: int) -> bool:
        """Do the same for work that matters less than the words. It ends at the first refusal, and leaves a reserve."""
        return not self.ran_out and self._pay(steps, _RESERVE)

    def spare_seconds(self) -> float:
        """Return how much time the helper may take."""
        return self._seconds * (1 - _RESERVE / float(_STEPS)) - self._used()

    def note_helper(self, seconds: float) -> None:
        """Charge the time that the helper took."""
        self._began -= seconds
        self._look_at_clock()

    def excuse(self, seconds: float) -> None:
        """Leave off the clock some time that went to other messages."""
        self._began += seconds

    def spent(self) -> int:
        return _STEPS - self._left

    def _pay(self, steps: int, kept: int) -> bool:
        if self._left - steps < self._next_look:
            self._look_at_clock()
        if self._left - steps < kept:
            self.ran_out = True
            return False
        self._left -= steps
        return True

    def _look_at_clock(self) -> None:
        self._left = min(self._left, int(_STEPS * (1 - self._used() / self._seconds)))
        self._next_look = self._left - _BETWEEN_LOOKS

    def _used(self) -> float:
        return thread_time() - self._began


class Boundary:
    """Stops what is raised within `with`, and keeps the first such fault of its message.

    So a parser that raises costs the part that it was reading, and nothing more.
    """

    def __init__(self) -> None:
        self.fault = ""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        return error is not None and self.absorbs(error)

    def absorbs(self, error: BaseException) -> bool:
        """Note an error as a fault, unless it is not the mail's doing: Ctrl-C, or a signal or error of our own."""
        if not isinstance(error, Exception) or isinstance(error, SpamfilterError):
            return False
        self.note(describe(error))
        return True

    def note(self, fault: str) -> None:
        self.fault = self.fault or fault[:_LONGEST]

    def report(self, subject: str, message_id: str) -> None:
        """Warn of the fault, if there was one."""
        if self.fault:
            _warn_once(f'"{subject[:_LONGEST]}" {message_id[:_LONGEST]}'.strip(), self.fault)


@lru_cache(maxsize=10_000)  # one command may read a message several times
def _warn_once(name: str, fault: str) -> None:
    import logging

    log = logging.getLogger("spamfilter.mail")
    text = printable(f"the message {name} could be read only in part ({fault})")
    log.warning("%s", text if log.hasHandlers() else f"spamfilter: {text}")  # with no handler it goes bare to stderr
