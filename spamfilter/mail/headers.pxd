cimport cython

ctypedef Py_ssize_t index
ctypedef const unsigned char* octets

cdef index _LONGEST_NAME

@cython.locals(start=index, taken=index, end=index, colon=index, length=index, headers=list, text=str, value=str)
cpdef tuple split_headers(bytes block)

cdef str _trimmed(octets block, str text, index start, index end)

@cython.locals(end=index)
cdef index _field_end(octets block, index start, index length) noexcept

@cython.locals(at=index, is_url=bint)
cdef index _colon(octets block, index start, index end) noexcept
