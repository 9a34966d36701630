cimport cython
from libc cimport math

ctypedef Py_ssize_t index
ctypedef double[::1] doubles

@cython.final
cdef class Posterior:
    cdef doubles _rows, _targets, _weights, _means, _precisions
    cdef index _size

    @cython.locals(margin=double, column=index)
    cdef double _margin(self, index row, doubles point) except? -1

    @cython.locals(loss=double, margin=double, row=index, column=index)
    cdef double _loss(self, doubles point) except? -1

    @cython.locals(size=index, row=index, i=index, j=index, chance=double, pull=double, downhill=doubles, hessian=doubles)
    cdef tuple _newton_step(self, doubles point)

cdef double _softplus(double value) noexcept

@cython.locals(size=index, pivot=index, i=index, j=index, factor=double)
cdef list _solve(doubles upper, doubles right)
