cimport cython
from spamfilter.features.domains cimport registered
from spamfilter.mail.budget cimport Budget

ctypedef Py_ssize_t index

cdef index _LONGEST_WRITTEN, _LONGEST_PATH, _MOST_WRAPPINGS, _PER_LINK, _PER_HOST_LETTER, _PER_WRAPPED_LETTER
cdef index _LONGEST_WRAPPED, _LONGEST_CARRIED, _PER_CARRIED

@cython.final
cdef class Links:
    cdef readonly dict hosts, paths, signs
    cdef Budget _budget
    cdef str _host
    cdef index _path
    cdef bint _has_user

    @cython.locals(pieces=list, end=index, kept=index, length=index, colon=index, start=index, written=str, target=str)
    cpdef str add_written(self, str text)

    @cython.locals(host=str)
    cpdef str add(self, str link, str shown)

    @cython.locals(at=index)
    cdef _add_carried(self, str link)

    cdef str _unwrapped(self, str link)

    @cython.locals(start=index, end=index, sign=index, port=index, end_of_host=index, char=Py_UCS4)
    cdef _cut(self, str link)

@cython.locals(char=Py_UCS4, following=Py_UCS4)
cdef bint _may_open_link(str link, index at) except -1
