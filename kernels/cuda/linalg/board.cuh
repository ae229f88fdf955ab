// board.cuh: how the blocks that share a matrix pass each other numbers while they run.
// Each half of a double travels in one word with the number of its step, so a reader needs no fence and no second
// trip to memory. Blocks start in order, so those of the oldest unfinished matrix are always running.
#pragma once

#include "cuda/linalg/numbers.cuh"
#include "shared/factorisations.h"

struct Board {
    static constexpr int PARTS = sizeof(Number) / sizeof(f64);
    static constexpr int PATIENCE = 1 << 22; // looks, which is a few seconds
    bz_notice *notices;                      // zero at first
    volatile int *found;
    bool gave_up = false;

    void post(i64 place, Number x, u32 step) const
    {
        const Words<Number> words = reinterpret<Words<Number>>(x);
        unrolled_for (int part = 0; part < PARTS; part++) {
            const u64 tag = (u64)(step + 1) << 32;
            store(notices + place * PARTS + part, {tag | words.word[2 * part], tag | words.word[2 * part + 1]});
        }
    }

    // Waits for x[i] at place_of(i), or takes zero if that is negative.
    template <int COUNT, class Place> void collect(Number (&x)[COUNT], u32 step, Place place_of)
    {
        for (int looks = 0;; looks++) {
            bz_notice seen[COUNT][PARTS];
            unrolled_for (int i = 0; i < COUNT; i++) {
                const i64 place = place_of(i);
                const u64 zero = (u64)(step + 1) << 32;
                unrolled_for (int part = 0; part < PARTS; part++)
                    seen[i][part] = place < 0 ? bz_notice{zero, zero} : load(notices + place * PARTS + part);
            }
            u32 missing = 0;
            unrolled_for (int i = 0; i < COUNT; i++) {
                Words<Number> words;
                unrolled_for (int part = 0; part < PARTS; part++) {
                    words.word[2 * part] = seen[i][part].low;
                    words.word[2 * part + 1] = seen[i][part].high;
                    missing |= (seen[i][part].low >> 32 ^ step + 1) | (seen[i][part].high >> 32 ^ step + 1);
                }
                x[i] = reinterpret<Number>(words);
            }
            if (missing == 0)
                return;
            if (gave_up || looks == PATIENCE)
                break;
            spin();
        }
        gave_up = true;
        found[BZ_FOUND_STALL] = 1;
    }

    static void store(bz_notice *place, bz_notice notice)
    {
#ifdef __CUDA_ARCH__
        asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(place), "l"(notice.low), "l"(notice.high));
#else
        *place = notice;
#endif
    }

    static bz_notice load(const bz_notice *place)
    {
#ifdef __CUDA_ARCH__
        bz_notice notice;
        asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];" : "=l"(notice.low), "=l"(notice.high) : "l"(place));
        return notice;
#else
        return *place;
#endif
    }
};
