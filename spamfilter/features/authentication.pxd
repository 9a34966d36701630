cimport cython
from spamfilter.features.domains cimport registered
from spamfilter.mail.addresses cimport clauses

@cython.locals(name=str, value=str, found=list, said_here=list)
cpdef list results(list headers)
