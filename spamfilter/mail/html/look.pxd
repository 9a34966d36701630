cimport cython
from spamfilter.mail.html cimport elements
from spamfilter.mail.html.elements cimport Element

ctypedef Py_ssize_t index

cdef double _UNKNOWN, _CLEAR, _CURRENT, _FAINTEST, _EM, _NONE, _INLINE, _INLINE_BLOCK, _BLOCK, _FLEX, _TABLE
cdef double _RELATIVE, _ABSOLUTE, _WHITE, _SMALLEST, _OFF_SCREEN, _FAR_OFF_SCREEN, _LETTER_WIDTH
cdef int _ALIKE
cdef frozenset _INK

@cython.final
@cython.no_gc
cdef class Look:
    cdef bint removed, erased, clipped, flat, invisible, outlined, arranges, fixed_size
    cdef double size, scale, opacity, colour, fill, paper, left, up, indent
    cdef index block
    cdef dict link

    cdef bint shows(self) noexcept

    @cython.locals(size=double, left=double, ink=double)
    cdef bint shows_text(self, index letters, bint is_first_line) except -1

    cdef bint takes_space(self) noexcept

    @cython.locals(look=Look)
    cdef Look _copy(self)

    @cython.locals(size=double, colour=double, paper=double)
    cdef _set_ink(self, dict style, bint is_box)

    cdef _set_effects(self, dict style)
    cdef _set_ground(self, dict style, bint is_displaced)

    @cython.locals(right=double, down=double, in_flow=bint)
    cdef bint _move(self, dict style, double position, bint is_box) except -1

    @cython.locals(across=bint, down=bint)
    cdef _clip(self, dict style, bint may_grow)

@cython.locals(look=Look)
cpdef Look plain_look()

@cython.locals(look=Look, is_block=bint, usual=double, display=double, position=double, is_lifted=bint, is_box=bint)
cpdef Look look_of(Element element, dict style, Look outer, index serial)

@cython.locals(small=bint)
cdef bint _is_shut(dict style, str size, str most, str least, str padding, bint may_grow) except -1

cdef double _get(dict style, str name, double default) except? -7

@cython.locals(value=double)
cdef double _known(dict style, str name, double default) except? -7

@cython.locals(one=int, two=int, red=int, green=int, blue=int)
cdef bint _are_alike(double colour, double other) except -1
