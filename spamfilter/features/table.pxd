cimport cython

ctypedef unsigned long long word
ctypedef word[::1] words
ctypedef unsigned char[::1] octets
ctypedef unsigned int[::1] row_numbers

cdef word _MASK, _SPREAD
cdef Py_ssize_t _AHEAD, _FITS_CACHE

@cython.final
cdef class Table:
    cdef readonly Py_ssize_t size
    cdef object _id_array, _sum_array
    cdef word[::1] _ids, _sums
    cdef row_numbers _slots
    cdef int _shift
    cdef word _seen

    @cython.locals(at=Py_ssize_t, end=Py_ssize_t, row=Py_ssize_t, seen=word)
    cdef void _warm(self, const word[::1] keys, Py_ssize_t start, word plane) noexcept

    cdef Py_ssize_t _home(self, word key) noexcept

    @cython.locals(row=Py_ssize_t, slot=Py_ssize_t, free=Py_ssize_t)
    cpdef int add(self, word key, word amount) except -1

    @cython.locals(slot=Py_ssize_t, slots=row_numbers)
    cpdef clear(self)

    cpdef bint has(self, word key) noexcept

    @cython.locals(at=Py_ssize_t)
    cpdef add_each(self, const word[::1] keys, word plane, word amount)

    @cython.locals(at=Py_ssize_t)
    cdef Py_ssize_t count(self, const word[::1] keys, Py_ssize_t length, Py_ssize_t most) except -1

    @cython.locals(at=Py_ssize_t, uses=Py_ssize_t)
    cpdef add_repeats(self, const word[::1] keys, const unsigned char[::1] repeats, word plane, word amount)

    @cython.locals(at=Py_ssize_t)
    cpdef put(self, const word[::1] keys, const word[::1] values)

    @cython.locals(at=Py_ssize_t, row=Py_ssize_t, found=object, view=words)
    cpdef get(self, const word[::1] keys)

    @cython.locals(row=Py_ssize_t, small=object, view=octets)
    cpdef bytes small_sums(self, word ceiling)

    @cython.locals(slot=Py_ssize_t)
    cdef Py_ssize_t _slot(self, word key) noexcept

    @cython.locals(row=Py_ssize_t)
    cdef _make_room(self, room)

@cython.locals(at=Py_ssize_t, changed=object, view=words)
cpdef with_bits(const word[::1] keys, word bits)

@cython.locals(at=Py_ssize_t, total=object, view=words)
cpdef weighted_sum(const word[::1] first, const word[::1] second, word weight)

cpdef Py_ssize_t same_length(Py_ssize_t first, Py_ssize_t second) except -1
