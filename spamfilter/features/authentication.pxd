cimport cython
from spamfilter.features.domains cimport index, registered

@cython.locals(name=str, value=str, found=list, clauses=list)
cpdef list results(list headers)

@cython.locals(clauses=list, clause=str, at=index, kept=index, depth=index, quoted=bint, char=Py_UCS4)
cdef list _clauses(str value)
