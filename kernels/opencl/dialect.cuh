// dialect.cuh: OpenCL C in terms of C++, for both devices. braze.custom.mot respells what a header cannot define.
#pragma once

#include "opencl/integers.cuh"
#include "opencl/work_groups.cuh"

namespace opencl
{
// Stands for `void *`, which in C converts to any pointer.
struct Untyped {
    void *address;

    Untyped() = default;
    Untyped(const volatile void *pointer) : address((void *)pointer) {}
    template <class T> operator T *() const { return (T *)address; }
    explicit operator bool() const { return address != nullptr; }
    explicit operator ulong() const { return (ulong)address; }
    friend bool operator==(Untyped a, Untyped b) { return a.address == b.address; }
    friend bool operator!=(Untyped a, Untyped b) { return a.address != b.address; }
};
} // namespace opencl
