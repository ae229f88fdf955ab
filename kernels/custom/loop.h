// loop.h: a user's function as an inner loop of the cpu device, whose operands are contiguous.
#pragma once

#include <utility>

// Folds eight stretches side by side, so that no step waits for the one before, and then joins them in order.
template <auto FUNCTION, class T> inline T fold_in_order(T total, const T *elements, long count)
{
    constexpr int WAYS = 8;
    const long length = count / WAYS;
    if (length > 0) {
        T parts[WAYS];
        for (int way = 0; way < WAYS; way++)
            parts[way] = elements[way * length];
        for (long i = 1; i < length; i++)
            for (int way = 0; way < WAYS; way++)
                parts[way] = FUNCTION(parts[way], elements[way * length + i]);
        for (const T &part : parts)
            total = FUNCTION(total, part);
    }
    for (long i = WAYS * length; i < count; i++)
        total = FUNCTION(total, elements[i]);
    return total;
}

template <auto FUNCTION, class Out, class... In, size_t... J>
inline void run_loop(char **data, long count, const long *strides, std::index_sequence<J...>)
{
    Out *out = (Out *)data[sizeof...(In)];
    if constexpr (sizeof...(In) == 2 && (std::is_same_v<In, Out> && ...)) {
        if (strides[2] == 0) {
            *out = fold_in_order<FUNCTION>(*out, (const Out *)data[1], count);
            return;
        }
        if ((Out *)data[0] + 1 == out) { // a scan, whose total can stay in a register
            const Out *elements = (const Out *)data[1];
            Out total = out[-1];
            for (long i = 0; i < count; i++)
                out[i] = total = FUNCTION(total, elements[i]);
            return;
        }
    }
    char *const in[] = {data[J]...};
    for (long i = 0; i < count; i++)
        out[i] = FUNCTION(((const In *)in[J])[i]...);
}

template <auto FUNCTION, class Out, class... In>
inline void run_loop(Out (*)(In...), char **data, long count, const long *strides)
{
    run_loop<FUNCTION, Out, In...>(data, count, strides, std::index_sequence_for<In...>());
}
