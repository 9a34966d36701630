cimport cython

ctypedef Py_ssize_t index

cdef int _DEEPEST

cpdef list rules(str sheet, bint certain, index most)

@cython.locals(at=index, opening=index, head=str, block=str)
cdef _read_rules(str sheet, bint certain, int depth, list found, index most)

cdef str _without_comments(str text)

@cython.locals(at=index, end=index, pieces=list)
cpdef list split(str text, Py_UCS4 separator, index most)

@cython.locals(length=index, depth=index, end=index, char=Py_UCS4)
cdef index _find(str text, index at, Py_UCS4 wanted, Py_UCS4 also_wanted) except -1
