cimport cython
from spamfilter._primitives cimport native
from spamfilter.mail.headers cimport index, octets

cdef index _LONGEST_HEAD

@cython.locals(data=octets, at=index, end=index)
cdef tuple _missing_bytes(bytes raw)
