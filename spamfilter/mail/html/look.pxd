cimport cython
from spamfilter.mail.html cimport styles, tags
from spamfilter.mail.html.elements cimport Element
from spamfilter.mail.html.styles cimport Style

ctypedef Py_ssize_t index

cdef double _UNKNOWN, _CLEAR, _CURRENT, _FAINTEST, _EM, _NONE, _INLINE, _INLINE_BLOCK, _BLOCK, _FLEX, _TABLE
cdef double _RELATIVE, _ABSOLUTE, _WHITE, _SMALLEST, _OFF_SCREEN, _FAR_OFF_SCREEN, _LETTER_WIDTH
cdef int _ALIKE

@cython.final
cdef class Look:
    cdef bint removed, erased, clipped, flat, invisible, outlined, arranges, fixed_size
    cdef double size, scale, opacity, colour, fill, paper, left, up, indent
    cdef index block, link

    cdef bint shows(self) noexcept

    @cython.locals(size=double, left=double, ink=double)
    cdef bint shows_text(self, index letters, bint is_first_line) except -1

    cdef bint takes_space(self) noexcept

    @cython.locals(look=Look)
    cdef Look _copy(self)

    @cython.locals(size=double, colour=double, paper=double)
    cdef _set_ink(self, Style style, bint is_box)

    @cython.locals(effect=int)
    cdef _set_effects(self, Style style)

    cdef _set_ground(self, Style style, bint is_displaced)

    @cython.locals(right=double, down=double, in_flow=bint)
    cdef bint _move(self, Style style, double position, bint is_box) except -1

    @cython.locals(across=bint, down=bint, has_height=bint)
    cdef _clip(self, Style style, bint may_grow)

@cython.locals(look=Look)
cpdef Look plain_look()

@cython.locals(look=Look, usual=double, display=double, position=double)
@cython.locals(is_block=bint, is_link=bint, is_lifted=bint, is_box=bint)
cpdef Look look_of(Element element, Style style, Look outer, index serial)

@cython.locals(small=bint)
cdef bint _is_shut(Style style, int size, int most, int least, bint may_grow) except -1

@cython.locals(one=int, two=int, red=int, green=int, blue=int)
cdef bint _are_alike(double colour, double other) except -1
