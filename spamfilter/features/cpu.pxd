cdef extern from *:
    # Without the empty asm, GCC takes a function that only prefetches to do nothing, and drops the calls to it.
    """
    #define prefetch_element(element) do { __builtin_prefetch(&(element)); __asm__ volatile(""); } while (0)
    """
    void prefetch "prefetch_element"(...) noexcept
