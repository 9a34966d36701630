cimport cython
from spamfilter._primitives.memo cimport Memo

ctypedef Py_ssize_t index

cdef Memo _FORMS

@cython.locals(at=index, kept=index, resumed=index, code=int, marked=bint, combines=bint, pieces=list)
cpdef str normalise(str text)

@cython.locals(at=index, length=index)
cdef index _past_ascii(str text, index start) noexcept

cdef bint _wraps_anywhere(int code) noexcept
cdef int _code_at(str text, index at) noexcept

@cython.locals(at=index)
cdef index _past_wrap(str text, index start) noexcept

@cython.locals(at=index, code=int, mixed=bint, invisible=bint)
cpdef list disguises(str text)
