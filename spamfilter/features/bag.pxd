cimport cython
from spamfilter._primitives.table cimport Table
from spamfilter._primitives.loops cimport index, word
from spamfilter.features.domains cimport registered
from spamfilter.features.trail cimport Trail

ctypedef unsigned int bits

cdef word _MASK, _HASH_BITS, _BASIS, _PRIME, _SCRAMBLE
cdef bits _CODE, _SPACE, _SYMBOL, _UNSPACED, _LOWER, _UPPER, _DIGIT, _JOINER, _LETTER, _WORDLIKE, _DOT, _APOSTROPHE
cdef bits _DASH, _COMMA
cdef int _BODY, _FIELDS, _PAIRS, _STYLE, _EXACT, _FOLDED, _MASKED, _OUTLINE, _SKETCH
cdef index _MAX_FEATURES, _LONGEST, _NAME_DIGITS, _OPENING, _USUAL_FEATURES, _USUAL_CELLS, _BATCH
cdef index _MAX_FIELD_TOKENS, _FEWEST_SPACED, _WIDEST_GAP, _OVERHANG
cdef bits[256] _NARROW_CELLS
cdef Table _CALENDAR

cdef bits _wide_kind(bits code) noexcept
cdef bits _respell(bits cell, int way) noexcept
cdef word _step(word seed, bits code) noexcept
cdef word _mix(word value) noexcept

@cython.locals(seed=word)
cdef word _seed_of(str prefix) except? 0

@cython.locals(at=index, char=Py_UCS4)
cdef index _fill(bits[::1] cells, str text) except -1

@cython.final
cdef class Bag:
    cdef readonly Trail trail
    cdef readonly bint overflowed, met_spaced_letters
    cdef bint _is_punycode
    cdef Table _table
    cdef bits[::1] _cells
    cdef word[::1] _waiting, _rooms
    cdef index _waiting_size, _most_features, _opening
    cdef str _source, _prefix
    cdef word _seed, _last_hash

    @cython.locals(field=int)
    cpdef reset(self, bint spelled)
    cpdef shrink(self)
    cpdef vector(self)
    cpdef word add(self, int field, str prefix, str token) except? 0
    cpdef int add_outline(self, int field, str prefix, str text) except -1
    cpdef int add_sketch(self, int field, str prefix, str text) except -1

    @cython.locals(at=index, length=index, cell=bits)
    cpdef int add_prose(self, int field, str text) except -1

    @cython.locals(at=index, length=index, cell=bits)
    cpdef int add_terms(self, int field, str prefix, str text) except -1

    cdef index _load(self, str prefix, str text) except -1

    @cython.locals(at=index, seen=index)
    cdef index _end_of_opening(self, index length) noexcept

    @cython.locals(step=index, last=index, letters=index, back=index)
    cdef index _join_spaced(self, int field, index start, index length) except -1

    @cython.locals(at=index, gap=bits)
    cdef bint _follows_alone(self, index start, index last, index step) noexcept

    @cython.locals(end=index, kinds=bits, cell=bits, is_year=bint, hashed=word, token=word)
    cdef index _add_word(self, int field, index start) except -1

    cdef bint _opens_like_a_year(self, index start) noexcept

    @cython.locals(end=index)
    cdef index _add_sign(self, index start) except -1

    @cython.locals(end=index, at=index, token=word)
    cdef index _add_unspaced(self, int field, index start, bint paired) except -1

    @cython.locals(end=index, digits=index, dots=index, kinds=bits, cell=bits)
    cdef index _add_term(self, int field, index start) except -1

    @cython.locals(between=bits)
    cdef int _bridge(self, int field, index at) except -1

    cdef bint _is_in_punycode(self, index at) noexcept
    cdef int _add_networks(self, int field, index start, index end) except -1

    @cython.locals(top=index, domain=index, suffix=index)
    cdef int _add_domain(self, int field, index start, index end) except -1

    @cython.locals(at=index, digits=index)
    cdef int _add_name(self, int field, index start, index end) except -1

    cdef index _label_start(self, index start, index end) noexcept

    @cython.locals(at=index, hashed=word, code=bits, last=bits)
    cdef inline word _hash(self, word seed, index start, index end, int way) noexcept

    cdef inline word _emit(self, int field, index start, index end, int way) except? 0

    @cython.locals(token=word, key=word)
    cdef inline word _emit_hashed(self, word hashed, int field, index start, index end, int way) except? 0

    cdef bint _is_new(self, word key) except -1

    @cython.locals(at=index, char=Py_UCS4, code=bits, last=bits)
    cdef _spell(self, Trail trail, word key, index start, index end, int way)

    @cython.locals(key=word)
    cdef inline int _pair(self, word token) except -1

    @cython.locals(key=word)
    cdef inline word _count(self, int field, word token) except? 0

    @cython.locals(counted=index)
    cdef int _count_waiting(self) except -1
