cimport cython
from spamfilter.features.table cimport Table
from spamfilter.features.words cimport index, same_length, word

cdef word _MASK, _LOW, _SIGNS, _HOLDERS, _PLANE_MASK

@cython.locals(at=index, gained=index)
cdef _recount(Table features_by_holders, const word[::1] ids, const word[::1] old, const word[::1] new)

cdef int _move(Table features_by_holders, word before, word after, word one) except -1
