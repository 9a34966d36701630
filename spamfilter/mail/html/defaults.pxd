cimport cython
from spamfilter._primitives.memo cimport Memo
from spamfilter.mail.html cimport elements
from spamfilter.mail.html.elements cimport Element

cdef dict _OWN
cdef Memo _DECLARATIONS
cdef str _UNKNOWN, _OLD_TABLE

@cython.locals(name=str, attributes=dict, style=str)
cpdef str default_style(Element element, Element body, bint quirks)

@cython.locals(written=str)
cdef str _coloured(str name, Element element, str attribute)
