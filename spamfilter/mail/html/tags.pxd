cimport cython

cdef int BLOCK, VOID, RAW, LITERAL, FORMATTING, STRUCTURAL, FENCE, ENDS_PARAGRAPH, GRID, CELL, HEADING, LINKING
cdef int FRAME, EXCLUSIVE, DRAWING
cdef dict _KINDS

@cython.final
cdef class Tag:
    cdef str name
    cdef int kind
    cdef long long number

cpdef int kind_of(str name) except -1
