cimport cython
from spamfilter._primitives cimport native
from spamfilter._primitives.memo cimport Memo

ctypedef Py_ssize_t index
ctypedef const unsigned char* octets

cdef index _LONGEST_NAME
cdef Memo _NAMES

@cython.locals(data=octets, stop=index, at=index, taken=index, field_end=index, colon=index, headers=list, value=str)
cpdef tuple read_head(bytes raw, index start, index end, index limit)

@cython.locals(data=octets, at=index, odd=cython.uchar)
cpdef bint is_plain(bytes raw, index end) except -1

cpdef str unfold(str value)
cdef str _trimmed(octets data, index start, index end)
cdef bint _opens_with_parameter(octets data, index start, index stop) except -1

@cython.locals(end=index)
cdef index _field_end(octets data, index start, index stop) noexcept

@cython.locals(at=index, is_url=bint)
cdef index _colon(octets data, index start, index end) noexcept
