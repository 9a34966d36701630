cimport cython

ctypedef Py_ssize_t index

@cython.locals(at=index, kept=index, resumed=index, code=int, marked=bint, combines=bint, pieces=list, narrow=bytes)
cpdef str normalise(str text)

cdef index _next_wide(const unsigned char* narrow, index at, index length) noexcept
cdef bint _wraps_anywhere(int code) noexcept
cdef int _code_at(str text, index at) noexcept

@cython.locals(at=index)
cdef index _past_wrap(str text, index start) noexcept

@cython.locals(at=index, code=int, mixed=bint, invisible=bint, narrow=bytes)
cpdef list disguises(str text)
