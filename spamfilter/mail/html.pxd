cimport cython
from spamfilter._primitives cimport native
from spamfilter._primitives.memo cimport Memo

ctypedef Py_ssize_t index
ctypedef unsigned long long word

cdef index _DEEPEST, _OPENING_MARKUP, _LONGEST_ENTITY
cdef int _SHOWN, _TINY, _REMOVED, _BLOCK, _VOID, _CLOSED_BY_SIBLING, _UNSHOWN
cdef word _NUMBER_MASK, _ROWS, _A, _TITLE, _HIDDEN, _STYLE, _HREF, _SRC, _ACTION
cdef word[::1] _KINDS
cdef Memo _ENTITIES

@cython.locals(number=word, at=index)
cdef word _number(const unsigned char* data, index start, index end) noexcept

@cython.locals(row=word)
cdef int _kind(word name) noexcept

@cython.final
cdef class Page:
    cdef readonly str text, hidden, markup
    cdef readonly list links
    cdef list _shown, _unshown, _tags, _open, _outer_states
    cdef str _source, _anchor
    cdef index _length, _anchor_start, _markup_room
    cdef int _state
    cdef bytes _narrow  # keeps _data alive
    cdef const unsigned char* _data

    cdef int _peek(self, index at) noexcept
    cdef index _find(self, int code, index start) noexcept

    @cython.locals(at=index, opening=index)
    cdef _read(self)

    @cython.locals(at=index, code=int)
    cdef index _next_tag(self, index start) noexcept

    @cython.locals(closing=bint, end=index, stop=index, name=word, kind=int)
    cdef index _read_tag(self, index start) except -1

    @cython.locals(state=int, key=index, key_end=index, value=index, attribute=word)
    cdef index _enter(self, word name, int kind, index start, index at) except -1

    cdef _add_markup(self, str text, index start, index end)
    cdef _leave(self, word name, int kind)
    cdef _link(self, word name, str target)
    cdef _close_anchor(self)

    cdef index _closing_tag(self, word name, index at) noexcept
    cdef index _skip_space(self, index at) noexcept
    cdef index _name_end(self, index at) noexcept

    @cython.locals(quote=int, end=index)
    cdef index _value_end(self, index at) noexcept

cdef int _styled(str style, int inherited) except -1

@cython.locals(start=index, end=index, stop=index, pieces=list)
cdef str _unescape(str text)
