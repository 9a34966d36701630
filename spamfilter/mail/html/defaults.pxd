cimport cython
from spamfilter._primitives.memo cimport Memo
from spamfilter.mail.html cimport tags
from spamfilter.mail.html.elements cimport Element

cdef dict _OWN
cdef Memo _DECLARATIONS
cdef str _ANY_SIZE, _OLD_TABLE

@cython.locals(name=str, style=str)
cpdef str default_style(Element element, Element body, bint quirks)

@cython.locals(written=str)
cdef str _coloured(str name, Element element, str attribute)
