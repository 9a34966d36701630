cimport cython
from spamfilter._primitives.memo cimport Memo

ctypedef Py_ssize_t index

cdef Memo _FORMS, _CLASSES

@cython.locals(at=index, kept=index, resumed=index, code=int, marked=bint, combines=bint, pieces=list)
cpdef str normalise(str text)

@cython.locals(at=index, length=index)
cdef index _past_ascii(str text, index start) noexcept

cdef bint _wraps_anywhere(int code) noexcept
cdef int _code_at(str text, index at) noexcept

@cython.locals(at=index)
cdef index _past_wrap(str text, index start) noexcept

cpdef str plainly(str text, dict tricks)

@cython.locals(at=index, code=int, wide=index, foreign=index, suspect=bint, touches_latin=bint)
cdef bint _may_be_disguised(str text, dict tricks) except -1
