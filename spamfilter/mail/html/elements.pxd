cimport cython
from spamfilter.mail.html.scanner cimport Scanner, index, unescape

cdef int BLOCK, VOID, RAW, LITERAL, FORMATTING, STRUCTURAL, FENCE, ENDS_PARAGRAPH, GRID, CELL, HEADING, LINKING
cdef dict _KINDS

cpdef int kind_of(str name) except -1

@cython.final
@cython.no_gc
cdef class Element:
    cdef str name
    cdef int kind, depth
    cdef Element parent
    cdef object look
    cdef Scanner _scanner
    cdef index _start
    cdef dict _attributes
    cdef dict _keys

    cdef dict attributes(self)
    cdef str get(self, str name)

    @cython.locals(given=str, name=str)
    cdef dict keys(self, bint any_case)

    @cython.locals(element=Element)
    cdef Element copy(self, Element parent)

    cdef become(self, Element other, Element parent)

@cython.locals(element=Element)
cpdef Element new_element(str name, int kind, Element parent, Scanner scanner, index start)
