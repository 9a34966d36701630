cimport cython

cpdef str address(str value)

@cython.locals(start=Py_ssize_t, end=Py_ssize_t)
cdef str _address_around(str value, Py_ssize_t sign)

@cython.locals(host=str, top=Py_ssize_t, second=Py_ssize_t)
cdef str _organisation(str name)

cdef str _compared(str name, str home)
cdef list _authentication(dict headers)
cdef list _alignment(dict headers, str sender)

@cython.locals(start=Py_ssize_t, end=Py_ssize_t, host=str)
cdef list _link(str target, str shown)
