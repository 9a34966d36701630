cimport cython
from spamfilter.features.normalise cimport disguises, index
from spamfilter.mail.html cimport Page
from spamfilter.mail.message cimport Message

cpdef str address(str value)

@cython.locals(start=index, end=index)
cdef str _address_around(str value, index sign)

cdef bint _is_among(Py_UCS4 char, str signs) except -1

@cython.locals(host=str, top=index, second=index)
cdef str _organisation(str name)

cdef str _compared(str name, str home)

@cython.locals(page=Page, headers=dict, found=list)
cpdef list signs(Message message, str sender)

cdef list _authentication(dict headers)

@cython.locals(written=str, name=str)
cdef list _alignment(dict headers, str sender)

@cython.locals(start=index, end=index, sign=index, port=index, host=str)
cdef list _link(str target, str shown)
