cimport cython
from spamfilter cimport native
from spamfilter.features.words cimport index, same_length, word, words

ctypedef unsigned char* octets
ctypedef unsigned int[::1] row_numbers

cdef word _MASK, _SPREAD
cdef index _AHEAD, _STRETCH, _FITS_CACHE, _ANY
cdef words _ONE

@cython.final
cdef class Table:
    cdef readonly index size
    cdef object _id_array, _sum_array
    cdef words _ids, _sums
    cdef row_numbers _slots
    cdef index _room
    cdef int _shift

    cpdef clear(self)

    cpdef add_each(self, const word[::1] keys, word amount)
    cpdef add_all(self, const word[::1] keys, const word[::1] amounts, index length)
    cdef index count(self, const word[::1] keys, index length, index most) except -1

    cpdef put(self, const word[::1] keys, const word[::1] values)

    @cython.locals(at=index, found=object, view=words, slots=row_numbers, ids=words, sums=words, shift=int)
    @cython.locals(start=index, end=index)
    cpdef get(self, const word[::1] keys)

    cpdef bint has(self, word key) noexcept
    cpdef ids(self)

    @cython.locals(row=index, kept=index, ids=object, view=words)
    cpdef nonzero_ids(self)

    @cython.locals(row=index, size=index, sums=words, small=bytearray, view=octets)
    cpdef bytes small_sums(self, word ceiling)

    @cython.locals(done=index, end=index)
    cdef index _add(
        self, const word[::1] keys, const word[::1] amounts, index step, index length, index most, word kept
    ) except -1

    @cython.locals(slots=row_numbers, ids=words, sums=words, shift=int, size=index)
    @cython.locals(at=index, key=word, slot=index, row=index, total=word, new=bint)
    cdef _add_stretch(self, const word[::1] keys, const word[::1] amounts, index step, index start, index end, word kept)

    @cython.locals(slots=row_numbers, ids=words, sums=words, shift=int, at=index, row=index)
    cdef void _prefetch(self, const word[::1] keys, index start, index end) noexcept

    cdef _allocate(self)
    cdef _grow(self)

    @cython.locals(row=index, slot=index, slots=row_numbers, ids=words, shift=int)
    cdef _lay_out(self)

cdef index _home(word key, int shift) noexcept

@cython.locals(slot=index)
cdef index _find(row_numbers slots, words ids, int shift, word key) noexcept
