cimport cython
from spamfilter._primitives.table cimport Table
from spamfilter._primitives.loops cimport index, same_length, word, words

cdef word _MASK, _LOW, _SIGNS, _HOLDERS, _REPEATS, _PLANE_MASK
cdef index _LOT

@cython.final
cdef class Tally:
    cdef Table _table
    cdef object _totals
    cdef words _keys, _amounts

    @cython.locals(at=index, uses=index, length=index)
    cdef index _add_labelled(self, const word[::1] ids, const unsigned char* repeats, word one) except -1

@cython.locals(at=index, gained=index)
cdef _features_gained(const word[::1] ids, const word[::1] old, const word[::1] new)

@cython.locals(features=Table, keys=words, amounts=words, length=index, at=index, half=int, before=word, after=word)
cdef bytes _recount(bytes histogram, const word[::1] ids, const word[::1] old, const word[::1] new)
