cimport cython
from spamfilter._primitives.loops cimport index, word
from spamfilter._primitives.table cimport Table

@cython.final
cdef class Trail:
    cdef unsigned int[::1] _codes
    cdef word[::1] _marks
    cdef index _length, _marked, _start, _end, _last_start, _last_end

    cdef int add_letter(self, unsigned int code) except -1
    cdef int end_token(self, word key) except -1

    @cython.locals(at=index)
    cdef int add_pair(self, word key) except -1

    cdef void begin_pair(self) noexcept

    @cython.locals(wanted=Table, found=dict, start=index, end=index, at=index, key=word, place=index)
    cpdef dict spell(self, ids)

    cdef int _mark(self, word key) except -1
