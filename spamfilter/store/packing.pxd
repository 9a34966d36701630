cimport cython
from spamfilter._primitives.loops cimport index, same_length, word, words
from spamfilter.store.blocks cimport block_number

@cython.locals(data=bytes, blocks=dict, view=words, start=index, end=index, size=index, number=word)
cpdef dict to_blocks(pairs, int depth)

@cython.locals(olds=index, news=index, at=index, new=index, kept=index, key=word, count=word, merged=object, pairs=words)
cpdef overlay(const word[::1] old, const word[::1] ids, const word[::1] counts)

@cython.locals(at=index)
cdef index _take_blocks(const word[::1] ids, index start, int depth, index most, list numbers) except -1
