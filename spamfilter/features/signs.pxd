cimport cython
from spamfilter.features.domains cimport registered
from spamfilter.features.normalise cimport index
from spamfilter.mail.addresses cimport clauses
from spamfilter.mail.content cimport Content
from spamfilter.mail.message cimport Message

cpdef str address(str value)

@cython.locals(start=index, end=index)
cdef str _address_around(str value, index sign)

cdef bint _is_among(Py_UCS4 char, str signs) except -1
cdef str _compared(str name, str home)

@cython.locals(headers=dict, found=list)
cpdef list signs(Message message, str sender)

@cython.locals(name=str, value=str, found=list, said_here=list)
cpdef list results(list headers)

cdef list _concealment(Content content)

@cython.locals(written=str, name=str)
cdef list _alignment(dict headers, str sender)
