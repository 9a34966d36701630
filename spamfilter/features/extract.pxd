cimport cython
from spamfilter.features.bag cimport Bag
from spamfilter.features.links cimport Links
from spamfilter.features.normalise cimport index, normalise, plainly
from spamfilter.features.signs cimport address, signs
from spamfilter.mail.budget cimport Boundary, Budget
from spamfilter.mail.headers cimport unfold
from spamfilter.mail.message cimport Message
from spamfilter.mail.mime cimport Part

cdef int SUBJECT, BODY, SENDER, ROUTE, HEADER, SHAPE, URL, PARTS, SIGNS
cdef index _LONGEST_HEADER, _SLICE, _PER_NORMALISED
cdef dict _TREATMENTS

@cython.final
cdef class Features:
    cdef readonly object vector, address_id
    cdef readonly str sender, subject, message_id
    cdef readonly bint truncated
    cdef readonly list headers, returned_ids
    cdef readonly bytes head
    cdef object _trail
    cdef Boundary _boundary

@cython.locals(links=Links, budget=Budget, boundary=Boundary, text=str, sender=str)
cdef add_message(Bag bag, Message message, str subject)

@cython.locals(at=index, length=index, piece=str, pieces=list)
cdef str _normal(str text, dict tricks, Budget budget)

@cython.locals(bag=Bag)
cdef Bag reused_bag(bint spelled)

cdef _add_subject(Bag bag, str subject, dict tricks, Budget budget)

@cython.locals(name=str, value=str, previous=str, field=int, shaped=bint)
cdef _add_headers(Bag bag, list headers, dict tricks, Budget budget)

@cython.locals(part=Part)
cdef _add_parts(Bag bag, Message message)

cdef _add_filename(Bag bag, str name, Budget budget)
