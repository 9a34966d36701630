cimport cython
from spamfilter.features.table cimport word, words

cdef word _LOW

@cython.final
cdef class BlockCache:
    cdef readonly int depth
    cdef words _spans
    cdef object _pairs

    @cython.locals(at=Py_ssize_t, number=word, numbers=list)
    cpdef list claim(self, const word[::1] ids)

    @cython.locals(at=Py_ssize_t, key=word, span=word, first=word, length=word, row=word)
    @cython.locals(pairs=words, counts=object, view=words)
    cpdef get(self, const word[::1] ids)
