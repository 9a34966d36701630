cimport cython
from spamfilter.mail.decoding cimport decode_header, decode_text
from spamfilter.mail.headers cimport is_plain
from spamfilter.mail.html cimport Page
from spamfilter.mail.identity cimport identity_of, own_headers
from spamfilter.mail.mime cimport Part, Walk

@cython.final
cdef class Message:
    cdef readonly list headers, parts, pages
    cdef readonly dict first
    cdef readonly str text, charset
    cdef readonly bint truncated
    cdef object _source
    cdef list _undecoded

    cpdef str identity(self)

    @cython.locals(part=Part, labels=list, texts=list, enclosed=bint)
    cdef _read_texts(self, str default_charset)

    @cython.locals(page=Page)
    cdef str _shown(self, Part part, str text)

    cdef _read_headers(self, bytes raw, Part whole)

cdef str _label(Part part)
cdef str _header_charset(str label)

@cython.locals(value=str, plain=bint)
cdef tuple _decoded(tuple header, str charset)
