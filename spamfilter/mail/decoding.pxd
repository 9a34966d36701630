from spamfilter.mail.headers cimport unfold

cpdef str decode_text(bytes data, str label, str default)
cpdef bytes decode_transfer(bytes data, str encoding)
cpdef str decode_header(str value, str charset)
cdef str _decode_raw(str value, str charset)
