cimport cython
from spamfilter.features cimport cpu
from spamfilter.features.words cimport index, same_length, word, words

ctypedef unsigned char[::1] octets
ctypedef unsigned int[::1] row_numbers

cdef word _MASK, _SPREAD
cdef index _AHEAD

@cython.final
cdef class Table:
    cdef readonly index size
    cdef object _id_array, _sum_array
    cdef words _ids, _sums
    cdef row_numbers _slots
    cdef int _shift

    cdef _grow(self)

    @cython.locals(row=index, slot=index)
    cdef _lay_out(self)

    @cython.locals(row=index, slot=index, free=index)
    cpdef int add(self, word key, word amount) except -1

    @cython.locals(slot=index, slots=row_numbers)
    cpdef clear(self)

    @cython.locals(at=index)
    cpdef add_each(self, const word[::1] keys, word amount)

    @cython.locals(at=index)
    cdef index count(self, const word[::1] keys, index length, index most) except -1

    @cython.locals(at=index)
    cdef add_all(self, words keys, words amounts, index length)

    @cython.locals(at=index)
    cpdef put(self, const word[::1] keys, const word[::1] values)

    @cython.locals(at=index, row=index, found=object, view=words)
    cpdef get(self, const word[::1] keys)

    cpdef bint has(self, word key) noexcept
    cpdef ids(self)

    @cython.locals(row=index, kept=index, ids=object, view=words)
    cpdef nonzero_ids(self)

    @cython.locals(row=index, small=object, view=octets)
    cpdef bytes small_sums(self, word ceiling)

    @cython.locals(row=index)
    cdef inline void _look_ahead(self, const word[::1] keys, index at, index length) noexcept

    cdef index _home(self, word key) noexcept

    @cython.locals(slot=index)
    cdef index _slot(self, word key) noexcept
