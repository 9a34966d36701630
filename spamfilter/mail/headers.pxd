cimport cython

cdef Py_ssize_t _LONGEST_NAME

@cython.locals(start=Py_ssize_t, taken=Py_ssize_t, end=Py_ssize_t, colon=Py_ssize_t, headers=list)
cpdef tuple split_headers(str block)

cdef bint _has_equals(str block, Py_ssize_t start)
cdef str _unfold(str value)

@cython.locals(end=Py_ssize_t)
cdef Py_ssize_t _field_end(str block, Py_ssize_t start)

@cython.locals(at=Py_ssize_t)
cdef Py_ssize_t _colon(str block, Py_ssize_t start, Py_ssize_t end)
