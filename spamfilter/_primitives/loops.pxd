cimport cython

ctypedef unsigned long long word
ctypedef word[::1] words
ctypedef Py_ssize_t index
ctypedef Py_ssize_t[256] index_by_byte

cdef word _MASK
cdef index _FEW

@cython.locals(at=index, changed=object, view=words)
cpdef with_bits(const word[::1] keys, word bits)

@cython.locals(at=index, total=object, view=words)
cpdef weighted_sum(const word[::1] first, const word[::1] second, word weight)

@cython.locals(at=index, count=index)
cpdef index count_nonzero(const word[::1] values) noexcept

cpdef sort(words keys)

@cython.locals(places=index_by_byte, at=index, place=index, byte=index)
cdef void _sort(words keys, words spare, index start, index end, int shift) noexcept

@cython.locals(at=index, place=index, key=word)
cdef void _insertion_sort(words keys, index start, index end) noexcept

cpdef index same_length(index first, index second) except -1
