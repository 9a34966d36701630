cimport cython
from spamfilter.mail.html.cascade cimport Cascade
from spamfilter.mail.html.elements cimport Element
from spamfilter.mail.html.look cimport Look
from spamfilter.mail.html.scanner cimport Scanner, index
from spamfilter.mail.html.tree cimport TextSpan, Tree

cdef index _LONGEST_LABEL

@cython.final
cdef class Page:
    cdef readonly str text
    cdef readonly list links, images
    cdef readonly index hidden_words
    cdef list _shown
    cdef dict _labels
    cdef index _block, _letters
    cdef bint _is_first_line, _is_parted
    cdef Cascade _cascade

    @cython.locals(tree=Tree, span=TextSpan, element=Element)
    cdef _read(self, Scanner scanner)

    @cython.locals(look=Look)
    cdef _begin_block(self, Element element)

    @cython.locals(same_block=bint, letters=index, shows=bint, label=list)
    cdef _add_text(self, str text, Look look)

    @cython.locals(name=str, target=str, label=list)
    cdef _add_link(self, Element element)

@cython.locals(words=index, length=index, char=Py_UCS4)
cdef index _count_words(str text) except -1

@cython.locals(digits=str)
cdef index _pixels(str written) except -1
