cimport cython
from spamfilter.features.bag cimport Bag
from spamfilter.features.normalise cimport index, normalise
from spamfilter.features.signs cimport address, signs
from spamfilter.mail.headers cimport unfold
from spamfilter.mail.html cimport Page
from spamfilter.mail.message cimport Message
from spamfilter.mail.mime cimport Part
from spamfilter._primitives.memo cimport Memo

cdef int SUBJECT, BODY, SENDER, ROUTE, HEADER, SHAPE, URL, MARKUP, PARTS, SIGNS
cdef index _LONGEST_HEADER, _LONGEST_URL
cdef Memo _TREATMENTS

@cython.final
cdef class Features:
    cdef readonly object vector
    cdef readonly str sender, subject, message_id
    cdef readonly bint truncated
    cdef readonly dict spellings

cdef _add_message(Bag bag, Message message, str subject)

@cython.locals(bag=Bag)
cdef Bag _bag(bint spelled)

cdef _add_subject(Bag bag, str subject)

@cython.locals(name=str, value=str, previous=str, field=int, shaped=bint)
cdef _add_headers(Bag bag, list headers)

@cython.locals(part=Part, filename=str)
cdef _add_parts(Bag bag, Message message)

@cython.locals(page=Page, target=str)
cdef _add_content(Bag bag, Message message)

@cython.locals(colon=index, start=index, end=index, length=index, char=Py_UCS4)
cdef _add_written_urls(Bag bag, str text)
