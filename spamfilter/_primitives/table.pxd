cimport cython
from spamfilter._primitives cimport native
from spamfilter._primitives.loops cimport index, same_length, word, words

ctypedef unsigned char* octets
ctypedef unsigned int[::1] places

cdef word _MASK, _SPREAD, _SALT
cdef index _AHEAD, _ANY
cdef words _ONE

@cython.final
cdef class Table:
    cdef readonly index size
    cdef words _slots
    cdef places _order
    cdef int _bits, _first_bits

    @cython.locals(at=index, slots=words, order=places)
    cpdef clear(self)

    cpdef add_each(self, const word[::1] keys, word amount)
    cpdef add_all(self, const word[::1] keys, const word[::1] amounts, index length)
    cdef index count(self, const word[::1] keys, index length, index most) except -1

    cpdef put(self, const word[::1] keys, const word[::1] values)

    @cython.locals(at=index, found=object, view=words, slots=words, bits=int)
    cpdef get(self, const word[::1] keys)

    cpdef bint has(self, word key) noexcept

    @cython.locals(at=index, ids=object, view=words, slots=words, order=places)
    cpdef ids(self)

    @cython.locals(slot=index, kept=index, ids=object, view=words, slots=words)
    cpdef nonzero_ids(self)

    @cython.locals(at=index, slots=words, order=places, small=bytearray, view=octets)
    cpdef bytes small_sums(self, word ceiling)

    @cython.locals(done=index, end=index)
    cdef index _add(
        self, const word[::1] keys, const word[::1] amounts, index step, index length, index most, word kept
    ) except -1

    @cython.locals(slots=words, order=places, bits=int, size=index, at=index, tag=word, slot=index)
    cdef _add_stretch(self, const word[::1] keys, const word[::1] amounts, index step, index start, index end, word kept)

    cdef _allocate(self, bits)

    @cython.locals(old=words, old_order=places, size=index, slots=words, order=places, bits=int, at=index, slot=index)
    cdef _grow(self)

cdef index _home(word tag, int bits) noexcept

@cython.locals(slot=index)
cdef index _find(words slots, int bits, word tag) noexcept
