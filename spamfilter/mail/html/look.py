"""How the text in an element shows, given its style and its parent's look. Compiled; the C types are in look.pxd.

Nothing is laid out. Text counts as hidden only where no likely layout would show it.
"""

from spamfilter.mail.html import styles, tags, values
from spamfilter.mail.html.elements import Element
from spamfilter.mail.html.styles import Style

_UNKNOWN, _CLEAR, _CURRENT, _FAINTEST, _EM = values.UNKNOWN, values.CLEAR, values.CURRENT, values.FAINTEST, values.EM
_NONE, _INLINE, _INLINE_BLOCK, _BLOCK = values.NONE, values.INLINE, values.INLINE_BLOCK, values.BLOCK
_FLEX, _TABLE, _RELATIVE, _ABSOLUTE = values.FLEX, values.TABLE, values.RELATIVE, values.ABSOLUTE
_WHITE = 0xFFFFFF
_SMALLEST = 3.0  # pixels, of a letter or a box that can be seen
_ALIKE = 16  # colours are alike if red, green and blue each differ by no more than this, of 255
_OFF_SCREEN, _FAR_OFF_SCREEN = 999.0, 4000.0  # pixels
_LETTER_WIDTH = 0.6  # of the font's size


class Look:
    """Make the first with `plain_look`, and the others with `look_of`."""

    removed: bool  # it takes no space either
    erased: bool  # for good: nothing inside can undo it
    clipped: bool  # by a box of no size, which a positioned element may leave
    flat: bool  # by lines of no height, which a block inside may give height
    invisible: bool
    outlined: bool  # by a shadow or an effect, so that its colour does not tell
    arranges: bool  # its children are blocks, whose sizes it may change
    fixed_size: bool  # the size is given in pixels; browsers keep any other legible, unless it is 0
    size: float
    scale: float
    opacity: float
    colour: float
    fill: float
    paper: float
    left: float  # how far it has been moved off the screen, in pixels
    up: float
    indent: float  # the same, of a block's first line
    block: int  # the same for text that is in the same block
    link: int  # the `start` of the link that it is in, or 0

    def shows(self) -> bool:
        """Say whether anything shows here, such as an image."""
        if self.removed or self.erased or self.clipped or self.invisible or self.opacity < _FAINTEST:
            return False
        return not (self.left >= _FAR_OFF_SCREEN or self.up >= _OFF_SCREEN or self.scale == 0)

    def shows_text(self, letters: int, is_first_line: bool) -> bool:
        """Say whether text shows that ends so many letters into its line."""
        if not self.shows() or self.flat or self.size == 0:
            return False
        size = self.size if self.size == self.size else _EM
        if (size if self.fixed_size else max(size, 2 * _SMALLEST)) * self.scale < _SMALLEST:
            return False
        left = self.left + (self.indent if is_first_line else 0)
        if left >= _OFF_SCREEN and letters * size * _LETTER_WIDTH < left:
            return False
        ink = self.colour if self.fill == _CURRENT else self.fill
        return self.outlined or not (ink == _CLEAR or _are_alike(ink, self.paper))

    def takes_space(self) -> bool:
        return not (self.removed or self.clipped or self.size < 1 or self.left > 0 or self.up > 0)

    def _copy(self) -> "Look":
        look = Look.__new__(Look)
        look.removed, look.erased, look.clipped, look.flat = self.removed, self.erased, self.clipped, self.flat
        look.invisible, look.outlined, look.arranges = self.invisible, self.outlined, False
        look.fixed_size, look.size, look.scale, look.opacity = self.fixed_size, self.size, self.scale, self.opacity
        look.colour, look.fill, look.paper = self.colour, self.fill, self.paper
        look.left, look.up, look.indent, look.block, look.link = self.left, self.up, self.indent, self.block, self.link
        return look

    def _set_ink(self, style: Style, is_box: bool) -> None:
        if style.has(styles.SIZE):
            size = style.get(styles.SIZE, 0)
            self.size = -size * self.size if size < 0 else size
            self.fixed_size = self.fixed_size if size < 0 else size >= 0
        if (colour := style.get(styles.COLOR, _CURRENT)) != _CURRENT:
            self.colour = colour
        if (paper := style.get(styles.PAPER, _CLEAR)) != _CLEAR:
            self.paper = self.colour if paper == _CURRENT else paper
        if is_box and style.has(styles.INDENT):
            self.indent = max(0.0, -style.known(styles.INDENT, 0) / 2)

    def _set_effects(self, style: Style) -> None:
        if style.has(styles.VISIBLE):
            self.invisible = style.get(styles.VISIBLE, 1) == 0
        if style.has(styles.LINE_HEIGHT):
            self.flat &= style.get(styles.LINE_HEIGHT, 0) < _SMALLEST
        self.opacity *= min(1.0, style.known(styles.OPACITY, 1)) * min(1.0, style.known(styles.FILTER_OPACITY, 1))
        self.scale *= style.get(styles.ZOOM, 1)
        self.fill = style.get(styles.FILL, self.fill)
        for effect in (styles.SHADOW, styles.STROKE, styles.CUT_OUT, styles.BLENDED, styles.FILTERED):
            self.outlined |= style.get(effect, 0) != 0

    def _set_ground(self, style: Style, is_displaced: bool) -> None:
        """Forget the background's colour where the text may not lie on it."""
        if style.get(styles.PICTURE, 0) != 0 or style.get(styles.INSET_SHADOW, 0) != 0:
            self.paper = _UNKNOWN
        elif style.get(styles.PAPER, _CLEAR) != _CLEAR:
            if style.get(styles.HEIGHT, _UNKNOWN) < _SMALLEST or style.get(styles.WIDTH, _UNKNOWN) < _SMALLEST:
                self.paper = _UNKNOWN
        elif is_displaced or (style.get(styles.FLOATS, 0) != 0 and self.paper != _WHITE):
            self.paper = _UNKNOWN  # it may lie over anything

    def _move(self, style: Style, position: float, is_box: bool) -> bool:
        """Say whether it may have left its background. In the flow, centring or text above absorbs part of a move."""
        right, down = style.known(styles.MARGIN_LEFT, 0) + style.known(styles.PADDING_LEFT, 0), 0.0
        if is_box:
            right += style.known(styles.MOVE_X, 0)
            down = style.known(styles.MARGIN_TOP, 0) + style.known(styles.MOVE_Y, 0)
        if position != 0:
            right += style.known(styles.LEFT, -style.known(styles.RIGHT, 0))
            down += style.known(styles.TOP, -style.known(styles.BOTTOM, 0))
        in_flow = position != _ABSOLUTE
        if not in_flow and (self.left > 0 or self.up > 0) and (style.has(styles.LEFT) or style.has(styles.TOP)):
            self.left = self.up = 0
        self.left = max(0.0, self.left - (right / 2 if in_flow and right < 0 else right))
        self.up = max(0.0, self.up - (down / 5 if in_flow and down < 0 else down))
        return not (position == 0 or position == _RELATIVE) or down < -_EM or right < -_EM

    def _clip(self, style: Style, may_grow: bool) -> None:
        across, down = style.get(styles.OVERFLOW_X, 0) == 1, style.get(styles.OVERFLOW_Y, 0) == 1
        if across and _is_shut(style, styles.WIDTH, styles.MAX_WIDTH, styles.MIN_WIDTH, may_grow):
            self.clipped |= style.get(styles.PADDING_RIGHT, 0) < _SMALLEST
        if down and _is_shut(style, styles.HEIGHT, styles.MAX_HEIGHT, styles.MIN_HEIGHT, may_grow):
            self.clipped |= style.get(styles.PADDING_BOTTOM, 0) < _SMALLEST
        has_height = style.has(styles.HEIGHT) or style.has(styles.MIN_HEIGHT)
        if down and style.get(styles.LINE_HEIGHT, _UNKNOWN) == 0 and not has_height:
            self.flat = style.get(styles.PADDING_BOTTOM, 0) < _SMALLEST
        self.erased |= style.get(styles.CONTENT, 1) == 0


def plain_look() -> Look:
    """Return the look of text that nothing styles: black on white."""
    look = Look.__new__(Look)
    look.removed = look.erased = look.clipped = look.flat = look.invisible = False
    look.outlined = look.arranges = look.fixed_size = False
    look.size, look.scale, look.opacity = _EM, 1, 1
    look.colour, look.fill, look.paper = 0, _CURRENT, _WHITE
    look.left = look.up = look.indent = 0
    look.block = look.link = 0
    return look


def look_of(element: Element, style: Style, outer: Look, serial: int) -> Look:
    """Work out an element's look. The serial number is new for each element."""
    is_block = element.kind & tags.BLOCK != 0
    is_link = element.kind & tags.LINKING != 0 and element.name == "a" and element.has("href")
    if style.is_empty() and not (is_block or is_link or outer.arranges):
        return outer
    look = outer._copy()
    usual = _TABLE if element.kind & (tags.GRID | tags.CELL) else _BLOCK if is_block else _INLINE
    display, position = style.get(styles.DISPLAY, usual), style.get(styles.POSITION, 0)
    is_lifted = outer.arranges or position == _ABSOLUTE or style.get(styles.FLOATS, 0) == 1
    if is_lifted or display >= _BLOCK or (is_block and display != _INLINE):
        look.block, look.flat = serial, False
    if is_link:
        look.link = element.start
    if style.is_only_ink():
        look._set_ink(style, is_lifted or display >= _INLINE_BLOCK)
        return look
    look.removed |= display == _NONE
    look.arranges = display == _FLEX
    if style.get(styles.ANIMATED, 0) != 0:  # anything may change
        look.invisible, look.outlined, look.size = False, True, _UNKNOWN
        return look
    is_box = is_lifted or display >= _INLINE_BLOCK
    look._set_ink(style, is_box)
    look._set_effects(style)
    look._set_ground(style, look._move(style, position, is_box))
    look.clipped &= position == 0 or position == _RELATIVE
    look.erased |= style.get(styles.CLIP_PATH, 0) == 1 or (position == _ABSOLUTE and style.get(styles.CLIP, 0) == 1)
    if is_box:
        look.scale *= style.get(styles.SCALE, 1) * style.get(styles.OWN_SCALE, 1)
        if display != _TABLE and element.depth > 1:  # cells grow to fit, and the body's overflow is the window's
            look._clip(style, outer.arranges)
    return look


def _is_shut(style: Style, size: int, most: int, least: int, may_grow: bool) -> bool:
    small = style.get(most, _UNKNOWN) < _SMALLEST or (not may_grow and style.get(size, _UNKNOWN) < _SMALLEST)
    return small and style.get(least, 0) < _SMALLEST


def _are_alike(colour: float, other: float) -> bool:
    if not (colour >= 0 and other >= 0):
        return False
    one, two = int(colour), int(other)
    red, green, blue = (one >> 16) - (two >> 16), (one >> 8 & 255) - (two >> 8 & 255), (one & 255) - (two & 255)
    return max(abs(red), abs(green), abs(blue)) <= _ALIKE
