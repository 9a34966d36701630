cimport cython
from spamfilter.features.bag cimport Bag

cdef Py_ssize_t _LONGEST_HEADER, _LONGEST_URL

@cython.locals(name=str, value=str, previous=str, field=int, shaped=bint)
cdef _add_headers(Bag bag, list headers)

cdef _add_subject(Bag bag, str subject)
cdef _add_parts(Bag bag, message)
cdef _add_content(Bag bag, message)

@cython.locals(colon=Py_ssize_t, start=Py_ssize_t, end=Py_ssize_t, length=Py_ssize_t)
cdef _add_written_urls(Bag bag, str text)
