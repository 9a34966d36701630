cimport cython
from spamfilter.mail.decoding cimport decode_header, decode_transfer
from spamfilter.mail.headers cimport index, read_head
from spamfilter.mail.identity cimport canonical
from spamfilter._primitives.memo cimport Memo

cdef index _MAX_NEAR_DELIMITERS, _LONGEST_LINE, _LEAST_HEADER_ROOM, _WORST_EXPANSION
cdef Memo _USUAL_TYPES

@cython.final
cdef class Part:
    cdef readonly str content_type, encoding
    cdef readonly dict options
    cdef readonly list headers, children
    cdef readonly index body
    cdef readonly bytes content
    cdef bytes _raw
    cdef index _end

    @cython.locals(name=str, value=str, declared=str, disposition=str, encoding=str)
    cdef _describe(self, str default_type)

    cpdef str filename(self, str charset)
    cpdef bytes decoded(self, index most=*)

@cython.final
cdef class Walk:
    cdef readonly bytes raw
    cdef readonly list parts
    cdef readonly bint truncated
    cdef list _enclosed
    cdef index _header_room, _text_room, _decoding_room, _near_delimiters

    @cython.locals(part=Part, body=index, kind=str, spans=list)
    cdef _visit(self, bytes raw, index start, index end, index depth, Part parent, bint outermost)

    cdef _read_enclosed(self, Part part, bytes raw, index start, index end, index depth, bint outermost)

    @cython.locals(stop=index, content=bytes)
    cdef _read_text(self, Part part, bytes raw, index start, index end)

    @cython.locals(at=index, found=index, opened=index, spans=list)
    cdef list _spans(self, bytes raw, index start, index end, str boundary)

@cython.locals(name=str)
cdef bint _is_saved_mail(Part part) except -1
