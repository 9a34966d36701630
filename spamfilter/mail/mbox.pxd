cimport cython
from spamfilter._primitives cimport native
from spamfilter.mail.headers cimport octets

@cython.locals(view=octets, at=Py_ssize_t, space=Py_ssize_t, end=Py_ssize_t)
cpdef Py_ssize_t find_from(bytes data, int before, Py_ssize_t start) except -2

@cython.final
cdef class Splitter:
    cdef object _separator
    cdef list _earlier
    cdef Py_ssize_t _earlier_size
    cdef bytes _window

    @cython.locals(window=bytes, messages=list, start=Py_ssize_t, at=Py_ssize_t)
    cpdef list feed(self, bytes chunk)

    cdef bytes _finish(self, bytes tail)
