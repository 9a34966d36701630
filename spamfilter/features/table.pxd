cimport cython
from spamfilter.features.words cimport index, same_length, word, words

ctypedef unsigned char[::1] octets
ctypedef unsigned int[::1] row_numbers

cdef word _MASK, _SPREAD
cdef index _AHEAD, _FITS_CACHE

@cython.final
cdef class Table:
    cdef readonly index size
    cdef object _id_array, _sum_array
    cdef words _ids, _sums
    cdef row_numbers _slots
    cdef int _shift
    cdef word _seen

    cdef _grow(self)

    @cython.locals(row=index, slot=index)
    cdef _lay_out(self)

    @cython.locals(row=index, slot=index, free=index)
    cpdef int add(self, word key, word amount) except -1

    @cython.locals(slot=index, slots=row_numbers)
    cpdef clear(self)

    @cython.locals(at=index)
    cpdef add_each(self, const word[::1] keys, word plane, word amount)

    @cython.locals(at=index)
    cdef index count(self, const word[::1] keys, index length, index most) except -1

    @cython.locals(at=index, uses=index, found=index, repeated=words, extras=words)
    cpdef add_repeats(self, const word[::1] keys, const unsigned char[::1] repeats, word plane, word amount)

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

    @cython.locals(at=index, row=index, seen=word)
    cdef void _warm(self, const word[::1] keys, index start, word plane) noexcept

    @cython.locals(at=index, seen=word)
    cdef void _warm_slots(self, const word[::1] keys, index start, word plane) noexcept

    cdef index _home(self, word key) noexcept

    @cython.locals(slot=index)
    cdef index _slot(self, word key) noexcept
