cimport cython
from spamfilter.mail.budget cimport Budget
from spamfilter.mail.decoding cimport decode_body, decode_header
from spamfilter.mail.headers cimport index
from spamfilter.mail.mime cimport Part, Walk

cdef index _CAPTION, _PER_REJOINED, _PER_COMPARED

@cython.final
cdef class Content:
    cdef readonly list links, archived
    cdef readonly index hidden_words
    cdef readonly bint plain_differs
    cdef readonly tuple only_image
    cdef str _default_charset, _header_charset
    cdef list _texts, _images, _attached_images
    cdef index _text_room, _source_room
    cdef Budget _budget
    cdef Walk _walk

    cpdef str text(self)
    cpdef add_text(self, str text)

    @cython.locals(part=Part)
    cpdef add_mail(self, Walk walk, str header_charset)

    cdef _add_part(self, Part part, int depth, list set_aside)
    cdef _add_children(self, Part part, int depth, list set_aside)

    @cython.locals(chosen=Part, part=Part, others=list, shown=list)
    cdef _add_alternatives(self, list parts, int depth)

    @cython.locals(kind=str, name=str)
    cdef _add_leaf(self, Part part, int depth, list set_aside)

    cdef str _decoded(self, Part part)
    cdef _add_html(self, bytes data, str label)

cpdef str charset_label(Part part)
cdef str _html_label(bytes data, str label)
cdef bint _holds_html(Part part) except -1

@cython.locals(count=index, text=str, char=Py_UCS4)
cdef index _visible(list texts, index most) except -1
