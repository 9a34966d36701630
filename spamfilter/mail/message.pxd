cimport cython

@cython.locals(value=str, plain=bint)
cdef tuple _decoded(tuple header, str charset)
