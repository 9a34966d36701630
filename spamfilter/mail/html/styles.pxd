cimport cython

cdef int COLOR, SIZE, PAPER, INDENT
cdef int DISPLAY, POSITION, FLOATS, ANIMATED, VISIBLE
cdef int LINE_HEIGHT, OPACITY, FILTER_OPACITY, ZOOM, FILL
cdef int SHADOW, STROKE, CUT_OUT, BLENDED, FILTERED, PICTURE, INSET_SHADOW
cdef int WIDTH, HEIGHT, MAX_WIDTH, MAX_HEIGHT, MIN_WIDTH, MIN_HEIGHT
cdef int MARGIN_LEFT, MARGIN_TOP, PADDING_LEFT, PADDING_RIGHT, PADDING_BOTTOM
cdef int MOVE_X, MOVE_Y, LEFT, RIGHT, TOP, BOTTOM
cdef int OVERFLOW_X, OVERFLOW_Y, CONTENT, CLIP, CLIP_PATH, SCALE, OWN_SCALE
cdef long long _INK, _ONE
cdef double _UNKNOWN

@cython.final
cdef class Setting:
    cdef int place
    cdef bint inherits
    cdef double value

@cython.final
cdef class Style:
    cdef double[45] _values  # one for each place; with another number, `__init__` raises
    cdef long long _given

    cdef void clear(self) noexcept

    @cython.locals(setting=Setting, place=int, value=double)
    cdef apply(self, list settings, bint certain)

    cdef bint is_empty(self) noexcept
    cdef bint is_only_ink(self) noexcept
    cdef bint has(self, int place) noexcept
    cdef double get(self, int place, double default) noexcept

    @cython.locals(value=double)
    cdef double known(self, int place, double default) noexcept
