cimport cython
from spamfilter.features.table cimport Table, word

cdef word _MASK, _HASH_BITS, _BASIS, _PRIME, _SCRAMBLE
cdef int _PAIRS, _STYLE, _SPACE, _SYMBOL, _UNSPACED, _LOWER, _UPPER, _DIGIT, _WORDLIKE
cdef int _EXACT, _FOLDED, _MASKED, _OUTLINE
cdef Py_ssize_t _MAX_FEATURES, _LONGEST
cdef const unsigned char[::1] _ASCII_KINDS
cdef Table _CALENDAR_HASHES

cdef int _kind(unsigned int code) noexcept
cdef unsigned int _respell(unsigned int code, int way) noexcept
cdef word _mix(word value) noexcept
cdef bint _word_at(str text, Py_ssize_t at) except -1
cdef bint _is_calendar(str text, Py_ssize_t start, Py_ssize_t end) except -1
cdef str _spell(str token, int way)

@cython.locals(at=Py_ssize_t)
cdef word _hash(word seed, str text, Py_ssize_t start, Py_ssize_t end, int way) except? 0

@cython.final
cdef class Bag:
    cdef readonly dict spellings
    cdef readonly bint overflowed
    cdef Table _table
    cdef str _prefix, _text, _last_text
    cdef word _seed, _last_hash

    cpdef add(self, int field, str prefix, str token)
    cpdef add_outline(self, int field, str prefix, str text)

    @cython.locals(at=Py_ssize_t, kind=int)
    cpdef add_prose(self, int field, str text)

    @cython.locals(at=Py_ssize_t, kind=int)
    cpdef add_terms(self, int field, str prefix, str text)

    @cython.locals(end=Py_ssize_t, kind=int, kinds=int, year=bint)
    cdef Py_ssize_t _add_word(self, int field, str text, Py_ssize_t start) except -1

    @cython.locals(end=Py_ssize_t)
    cdef Py_ssize_t _add_sign(self, str text, Py_ssize_t start) except -1

    @cython.locals(end=Py_ssize_t, at=Py_ssize_t, token=word)
    cdef Py_ssize_t _add_unspaced(self, int field, str text, Py_ssize_t start, bint paired) except -1

    @cython.locals(end=Py_ssize_t, last_dot=Py_ssize_t, domain=Py_ssize_t, digits=Py_ssize_t, dots=Py_ssize_t)
    @cython.locals(kind=int, kinds=int)
    cdef Py_ssize_t _add_term(self, int field, str text, Py_ssize_t start) except -1

    @cython.locals(start=Py_ssize_t)
    cdef _use_prefix(self, str prefix)

    @cython.locals(token=word, key=word)
    cdef word _emit(self, int field, str text, Py_ssize_t start, Py_ssize_t end, int way) except? 0

    @cython.locals(key=word)
    cdef _pair(self, word token)

    @cython.locals(key=word)
    cdef word _count(self, int field, word token) except? 0
