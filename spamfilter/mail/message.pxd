cimport cython
from spamfilter.mail.budget cimport Budget
from spamfilter.mail.content cimport Content, charset_label
from spamfilter.mail.decoding cimport decode_header
from spamfilter.mail.headers cimport is_plain
from spamfilter.mail.identity cimport identity_of, own_headers
from spamfilter.mail.mime cimport Part, Walk

@cython.final
cdef class Message:
    cdef readonly list headers, undecoded_headers, arrival_headers, parts
    cdef readonly bytes head
    cdef readonly dict first
    cdef readonly str text, charset
    cdef readonly bint was_wrapped
    cdef readonly Content content
    cdef readonly Budget budget
    cdef object _source

    cpdef str identity(self)

    @cython.locals(sender=str)
    cpdef bint is_bounce(self) except -1

    @cython.locals(outer=Walk, arrived=Walk)
    cdef _read(self, Walk walk, bint whole)

    @cython.locals(part=Part)
    cdef _decode_headers(self, Walk walk)

cdef str _header_charset(str label)

@cython.locals(value=str, plain=bint)
cdef tuple _decoded(tuple header, str charset)
