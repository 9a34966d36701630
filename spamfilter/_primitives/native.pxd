from libc.string cimport memchr

cdef inline Py_ssize_t find_byte(const unsigned char* data, int byte, Py_ssize_t start, Py_ssize_t end) noexcept:
    cdef const void* found = memchr(data + start, byte, end - start) if start < end else NULL
    return <const unsigned char*> found - data if found else end

cdef extern from *:
    # Without the empty asm, GCC takes a function that only prefetches to do nothing, and drops the calls to it.
    """
    #define prefetch_element(element) do { __builtin_prefetch(&(element)); __asm__ volatile(""); } while (0)
    """
    void prefetch "prefetch_element"(...) noexcept
