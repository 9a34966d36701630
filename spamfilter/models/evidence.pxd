cimport cython
from libc cimport math
from spamfilter._primitives.loops cimport same_length, word

ctypedef double[::1] doubles

cdef double _SHRINKAGE, _USUAL_LOG_LENGTH, _NOTHING
cdef long long _LOW, _SMALL, _FIELDS, _FIELD_MASK, _BODY

@cython.final
cdef class Weigher:
    cdef double _alpha, _own_ham, _own_spam, _share
    cdef long long _most_ham, _most_spam
    cdef doubles _leanings, _strengths, _logs, _scales

    @cython.locals(ham=cython.longlong, spam=cython.longlong, scale=Py_ssize_t)
    cpdef double ratio(self, long long held, long long guessed) noexcept

    @cython.locals(at=Py_ssize_t, guessed=word, found=list)
    cpdef list strengths(self, const word[::1] holders, const word[::1] guesses)

    @cython.locals(at=Py_ssize_t, words=Py_ssize_t, field=Py_ssize_t, guessed=word, leanings=doubles, strengths=doubles)
    @cython.locals(seen=double, ratio=double, rarities=double, all_leaning=double, all_strength=double, terms=list)
    cpdef list evidence(self, const word[::1] ids, const word[::1] holders, const word[::1] guesses)

    cdef double _log(self, double count, Py_ssize_t scale) noexcept
    cdef double _ham(self, long long held, long long guessed) noexcept
    cdef double _spam(self, long long held, long long guessed) noexcept
