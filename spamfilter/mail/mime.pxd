cimport cython

@cython.locals(name=str, value=str, disposition=str)
cdef _describe(list headers, str default_type)
