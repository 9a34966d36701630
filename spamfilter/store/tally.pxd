cimport cython
from spamfilter._primitives.table cimport Table
from spamfilter._primitives.loops cimport index, same_length, word, words

cdef word _MASK, _LOW, _SIGNS, _HOLDERS, _REPEATS, _KIND_MASK

@cython.final
cdef class Tally:
    cdef Table _table
    cdef object _totals, _readers
    cdef word _first_id, _last_id
    cdef words _keys, _amounts

    @cython.locals(at=index, uses=index, length=index)
    cdef index _count(self, const word[::1] ids, const unsigned char* repeats, word kind, word one) except -1

@cython.locals(at=index, gained=index)
cdef _features_gained(const word[::1] ids, const word[::1] old, const word[::1] new)

@cython.locals(holders=object, view=words, length=index, at=index)
cdef _holders(const word[::1] ids, const word[::1] counts, int shift)
