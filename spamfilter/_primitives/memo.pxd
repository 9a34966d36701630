cimport cython

@cython.final
cdef class Memo:
    cdef object _function
    cdef Py_ssize_t _room
    cdef dict answers

    cpdef get(self, key)
