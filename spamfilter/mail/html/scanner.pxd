cimport cython
from spamfilter._primitives cimport native
from spamfilter._primitives.memo cimport Memo

ctypedef Py_ssize_t index

cdef int END, TEXT, OPENING, CLOSING, DECLARATION
cdef index _LONGEST_ENTITY, _LONGEST_NAME
cdef index _SHORT_NAME, _SLOTS
cdef Memo _ENTITIES
cdef list _NAMES

@cython.final
cdef class Scanner:
    cdef str source, name
    cdef index start, end, _at, _length
    cdef bytes _narrow  # keeps _data alive
    cdef const unsigned char* _data

    @cython.locals(code=int)
    cdef int advance(self) except -1

    cdef bint closes_itself(self) noexcept

    @cython.locals(at=index)
    cdef take_raw_text(self)

    @cython.locals(found=index)
    cdef take_character_data(self)

    cdef bint is_blank(self, index start, index end) noexcept
    cdef dict attributes(self, index start)
    cdef int _read_tag(self, index start, int kind) except -1

    @cython.locals(key=index, key_end=index, value=index, value_end=index, quote=int)
    cdef index _read_attributes(self, index at, dict found) except -1

    @cython.locals(dash=index)
    cdef index _comment_end(self, index start) except -1

    @cython.locals(at=index, code=int)
    cdef index _next_tag(self, index start) noexcept

    @cython.locals(number=cython.longlong, known_number=cython.longlong, at=index, known=tuple, name=str)
    cdef str _name(self, index start, index end)

    @cython.locals(code=int)
    cdef index _name_end(self, index at, int stop) noexcept

    cdef index _skip_space(self, index at) noexcept
    cdef int _peek(self, index at) noexcept
    cdef index _find(self, int code, index start) noexcept

cdef bint _is_letter(int code) noexcept
cdef bint _is_space(int code) noexcept

@cython.locals(start=index, end=index, stop=index, pieces=list)
cpdef str unescape(str text)
