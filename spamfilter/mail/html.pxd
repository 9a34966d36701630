cimport cython

cdef int _SHOWN, _TINY, _REMOVED
cdef frozenset _BLOCKS, _VOID, _CLOSED_BY_SIBLING
cdef dict _UNSHOWN_END

@cython.final
cdef class Page:
    cdef readonly str text, hidden, markup
    cdef readonly list links
    cdef list _shown, _unshown, _tags, _open, _states
    cdef str _anchor
    cdef Py_ssize_t _anchor_start

    @cython.locals(at=Py_ssize_t, opening=Py_ssize_t, visible=bint)
    cdef _read(self, str source)

    @cython.locals(closing=bint, name_end=Py_ssize_t, end=Py_ssize_t, stop=Py_ssize_t, name=str)
    cdef Py_ssize_t _read_tag(self, str source, Py_ssize_t start) except -1

    @cython.locals(state=int)
    cdef _enter(self, str name, str attributes)

    cdef _leave(self, str name)
    cdef str _take_target(self, str name, str attributes)
    cdef _close_anchor(self)

cdef int _styled(str attributes, int inherited) except -1
cdef Py_ssize_t _next_tag(str source, Py_ssize_t at) except -1
cdef Py_ssize_t _tag_end(str source, Py_ssize_t at) except -1
cdef str _unescape(str text)
