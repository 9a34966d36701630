cimport cython

@cython.locals(found=list, clause=str, at=Py_ssize_t, kept=Py_ssize_t, depth=Py_ssize_t, quoted=bint, char=Py_UCS4)
cpdef list clauses(str value)

@cython.locals(name=str, value=str, item=str, pieces=list, written=list, found=list)
cpdef list mailboxes(list headers, tuple names, Py_ssize_t most, bint idna_2003=*)

cdef list _words(str text)
cpdef str spelled_plainly(str address, bint idna_2003=*)
