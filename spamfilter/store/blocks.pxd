cimport cython
from spamfilter._primitives cimport native
from spamfilter._primitives.loops cimport index, same_length, word, words

cdef word _LOW, _HIGHEST
cdef index _AHEAD, _NEAR

cdef word block_number(word key, int depth) noexcept

@cython.locals(data=bytes, blocks=dict, view=words, start=index, end=index, size=index, number=word)
cpdef dict to_blocks(pairs, int depth)

@cython.locals(olds=index, news=index, at=index, new=index, kept=index, key=word, count=word, merged=object, pairs=words)
cpdef overlay(const word[::1] old, const word[::1] ids, const word[::1] counts)

@cython.locals(at=index)
cdef index _take_blocks(const word[::1] ids, index start, int depth, index most, list numbers) except -1

@cython.final
cdef class BlockCache:
    cdef int _depth
    cdef double _spread
    cdef words _spans
    cdef object _pairs
    cdef word _rows

    @cython.locals(at=index, number=word, numbers=list)
    cpdef list claim(self, const word[::1] ids)

    @cython.locals(number=index, numbers=list)
    cpdef list claim_others(self, index most)

    @cython.locals(at=word, number=word, length=word, row=word, span=word, end=word, gap=word, pairs=words, _=word)
    cdef _lay_out(self, list blocks, words new)

    @cython.locals(number=word)
    cpdef unload(self, list numbers, size)

    @cython.locals(at=index, ahead=word, key=word, row=word, pairs=words, counts=object, view=words)
    cpdef get(self, const word[::1] ids)

    cdef word _home(self, word key, word span) noexcept
