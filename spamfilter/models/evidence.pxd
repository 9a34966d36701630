cimport cython
from libc cimport math
from spamfilter.features.table cimport word

ctypedef double[::1] doubles

cdef double _SHRINKAGE, _USUAL_LOG_LENGTH, _NOTHING
cdef word _LOW, _FIELDS, _FIELD_MASK, _BODY

@cython.final
cdef class Weigher:
    cdef double _alpha, _own_ham, _own_spam, _share, _ham_scale, _spam_scale

    @cython.locals(ham=double, spam=double)
    cpdef double ratio(self, word held, word guessed)

    @cython.locals(at=Py_ssize_t, words=Py_ssize_t, field=word, guessed=word, leanings=doubles, strengths=doubles)
    @cython.locals(seen=double, ratio=double, rarities=double, all_leaning=double, all_strength=double, terms=list)
    cpdef list evidence(self, const word[::1] ids, const word[::1] holders, const word[::1] guesses)

    cdef double _ham(self, word held, word guessed) noexcept
    cdef double _spam(self, word held, word guessed) noexcept
