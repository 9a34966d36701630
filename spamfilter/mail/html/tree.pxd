cimport cython
from spamfilter.mail.html cimport scanner, tags
from spamfilter.mail.html.elements cimport Element, new_element
from spamfilter.mail.html.scanner cimport Scanner, index
from spamfilter.mail.html.tags cimport kind_of

cdef index _DEEPEST, _MOST_REOPENED, _PER_PIECE, _PER_ELEMENT

@cython.final
cdef class TextSpan:
    cdef Element element
    cdef index start, end

@cython.final
cdef class Tree:
    cdef list spans, linking, sheets, _open, _interrupted, _outside_fences
    cdef bint quirks
    cdef Element root, body
    cdef Scanner _source
    cdef index _drawings, _owed

    @cython.locals(source=Scanner, piece=int, searched=index)
    cdef _read(self)

    @cython.locals(source=Scanner, text=str)
    cdef _declare(self)

    @cython.locals(source=Scanner)
    cdef _add_text(self)

    @cython.locals(span=TextSpan)
    cdef _add_run(self, Element element, index start, index end)

    @cython.locals(source=Scanner, parent=Element, element=Element)
    cdef _start(self, str name, int kind)

    cdef _close_before(self, str name, int kind)
    cdef _close_same(self, str name)

    @cython.locals(at=index, element=Element)
    cdef _close_item(self, str name, str other_name)

    @cython.locals(table=index, level=index, kept=index, missing=index, element=Element)
    cdef Element _place_in_table(self, str name, int kind)

    @cython.locals(at=index)
    cdef _end(self, str name, int kind)

    @cython.locals(at=index, last_block=index, element=Element, formatting=Element, inside=list)
    cdef _end_formatting(self, str name)

    @cython.locals(element=Element)
    cdef _reopen(self)

    cdef Element _new(self, str name, int kind, Element parent)
    cdef _open_copy(self, Element element)
    cdef _push(self, Element element)

    @cython.locals(element=Element)
    cdef _close_from(self, index at)

    @cython.locals(at=index, element=Element)
    cdef index _find(self, str name, int barriers) except -1

    @cython.locals(at=index, element=Element)
    cdef index _find_heading(self) except -1

    cdef index _floor(self) except -1
    cdef Element _at(self, index at)
    cdef Element _current(self)

    @cython.locals(element=Element)
    cdef Element _parent(self)

cdef bint _is_table(int kind) noexcept
cdef Element _within_depth(Element parent)
