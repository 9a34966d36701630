cimport cython

ctypedef long long count

cdef count _STEPS, _RESERVE, _BETWEEN_LOOKS

@cython.final
cdef class Boundary:
    cdef readonly str fault

    cpdef bint absorbs(self, object error) except -1
    cpdef note(self, str fault)
    cpdef report(self, str subject, str message_id)

@cython.final
cdef class Budget:
    cdef readonly Boundary boundary
    cdef public bint ran_out
    cdef bint _is_past_limit
    cdef count _left, _next_look
    cdef double _seconds, _began

    cpdef bint is_truncated(self) except -1
    cpdef bint is_disturbed(self) except -1
    cpdef note_limit(self, bint is_past=*)
    cpdef bint spend(self, count steps) except -1
    cpdef bint spare(self, count steps) except -1
    cdef bint _pay(self, count steps, count kept) except -1
    cdef _look_at_clock(self)
    cdef double _used(self) except? -1
