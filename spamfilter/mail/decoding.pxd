cimport cython
from spamfilter._primitives cimport native
from spamfilter.mail.headers cimport index, octets, unfold

cpdef str decode_text(bytes data, str label, str default)
cpdef bytes decode_transfer(bytes data, str encoding)

@cython.locals(view=octets, at=index, end=index)
cdef index _plain_footer(bytes data) except -1

cpdef str decode_header(str value, str charset)
cdef str _decode_raw(str value, str charset)
