"""An element's style: a number for each setting that decides whether text shows.

Compiled; the C types are in styles.pxd. values.py says which CSS properties give each setting, and what it means.
"""

import math

_PLACES: dict[str, int] = {}  # of the settings in a style, by name


def _new_places(names: str) -> list[int]:
    return [_PLACES.setdefault(name, len(_PLACES)) for name in names.split()]


COLOR, SIZE, PAPER, INDENT = _new_places("color size paper indent")
DISPLAY, POSITION, FLOATS, ANIMATED, VISIBLE = _new_places("display position floats animated visible")
LINE_HEIGHT, OPACITY, FILTER_OPACITY, ZOOM, FILL = _new_places("line-height opacity filter-opacity zoom fill")
SHADOW, STROKE, CUT_OUT, BLENDED, FILTERED = _new_places("shadow stroke cut-out blended filtered")
PICTURE, INSET_SHADOW = _new_places("picture inset-shadow")
WIDTH, MAX_WIDTH, MIN_WIDTH = _new_places("width max-width min-width")
HEIGHT, MAX_HEIGHT, MIN_HEIGHT = _new_places("height max-height min-height")
MARGIN_LEFT, MARGIN_TOP = _new_places("margin-left margin-top")
PADDING_LEFT, PADDING_RIGHT, PADDING_BOTTOM = _new_places("padding-left padding-right padding-bottom")
MOVE_X, MOVE_Y, LEFT, RIGHT, TOP, BOTTOM = _new_places("move-x move-y left right top bottom")
OVERFLOW_X, OVERFLOW_Y, CONTENT, CLIP, CLIP_PATH = _new_places("overflow-x overflow-y content clip clip-path")
SCALE, OWN_SCALE = _new_places("scale own-scale")
_INK = 1 << COLOR | 1 << SIZE | 1 << PAPER | 1 << INDENT
_ZEROS = [0.0] * len(_PLACES)
_ONE, _UNKNOWN = 1, math.nan


class Setting:
    def __init__(self, name: str, value: float | None) -> None:
        """None takes the parent's value."""
        self.place, self.inherits, self.value = _PLACES[name], value is None, _UNKNOWN if value is None else value


class Style:
    def __init__(self) -> None:
        self._values = _ZEROS[:]
        self.clear()

    def clear(self) -> None:
        self._given = 0  # a bit for each place that has a value

    def apply(self, settings: list[Setting], certain: bool) -> None:
        """Settings that may or may not apply make each value that they would change unknown."""
        for setting in settings:
            place, value = setting.place, setting.value
            if setting.inherits and (certain or not self.has(place)):
                self._given &= ~(_ONE << place)
            else:
                self._values[place] = value if certain or self.get(place, _UNKNOWN) == value else _UNKNOWN
                self._given |= _ONE << place

    def is_empty(self) -> bool:
        return not self._given

    def is_only_ink(self) -> bool:
        """Say whether it sets nothing but colours, size and indent, as most do."""
        return not self._given & ~_INK

    def has(self, place: int) -> bool:
        return self._given >> place & 1 != 0

    def get(self, place: int, default: float) -> float:
        return self._values[place] if self.has(place) else default

    def known(self, place: int, default: float) -> float:
        """Return the default for a value that is unknown or infinite too."""
        value = self.get(place, default)
        return value if abs(value) < 1e30 else default
