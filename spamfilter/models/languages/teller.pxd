cimport cython
from spamfilter._primitives.loops cimport index, word, words
from spamfilter._primitives.table cimport Table

ctypedef double[::1] doubles
ctypedef int[8] by_script

cdef word _MASK, _CHARACTER, _BASIS, _PRIME, _UNPRIME, _UNSCRAMBLE, _FIELD_MASK, _BODY
cdef int _HAN, _KANA, _HANGUL, _THAI, _LAO, _MYANMAR, _KHMER, _NO_SCRIPT
cdef index _OPENING, _GLANCE, _PROBES
cdef double _MIXED_SHARE, _PAIR_WORTH, _UNLISTED_WORTH

@cython.locals(at=index, length=index, view=words)
cpdef words_of(const word[::1] ids)

@cython.final
cdef class Teller:
    cdef double _least
    cdef Table _places
    cdef index _size
    cdef doubles _amounts
    cdef words _script_places

    @cython.locals(keys=words, places=words, total=double, own=index, mixed_in=index, place=index)
    cpdef tuple tell(self, const word[::1] ids)

    @cython.locals(amounts=doubles, unlisted=index, place=index, at=index, script=int, share=double, total=double)
    cdef double _measure(self, words keys, words places, index length) except -1

    @cython.locals(place=index)
    cdef index _rarest(self, double total, index otherwise) noexcept

@cython.locals(found=by_script, probes=index, probe=index, glanced=int, script=int, other=int)
cdef tuple _script_and_share(const word[::1] keys, index length)

@cython.locals(start=word, lost=word, value=word, low=word)
cdef word _first_of_two(word key) noexcept

@cython.locals(code=word)
cdef int _script_at(const word[::1] keys, index length, index probe, index probes) noexcept
