cimport cython

@cython.final
cdef class Room:
    cdef public Py_ssize_t tags, style_pieces, style_steps

    cpdef bint is_used_up(self) noexcept
