cdef frozenset _ADDED_NAMES

cdef bint _is_added(str name) except -1
