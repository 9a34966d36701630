cdef extern from *:
    """
    #define prefetch_element(element) __builtin_prefetch(&(element))
    """
    void prefetch "prefetch_element"(...) noexcept
