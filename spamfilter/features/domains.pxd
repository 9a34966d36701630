cimport cython
from spamfilter._primitives.memo cimport Memo

ctypedef Py_ssize_t index

cdef index _LONGEST_HOST
cdef set _RULES, _WILD
cdef Memo _DOMAINS

cpdef str registered(str name)

@cython.locals(host=str, suffix=bytes, dot=index, suffix_dot=index, before=index, is_wild=bint)
cpdef str _look_up(str name)

cdef index _dot_before(str host, index end) except -2
cdef str _in_unicode(str label)
