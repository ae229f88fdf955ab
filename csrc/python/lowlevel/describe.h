/* describe.h: turns a signature table into bz_rows. Include it first, and define BZ_TABLE_STRUCT. */
#pragma once

#define BZ_TABLE_WORDS
#include "python/lowlevel/routine.h"

#define BZ_DESCRIPTION(i, type, word, its_role, its_detail, its_traits, touched) \
    [i] = {.name = #word,                                                        \
           .footprint = #touched,                                                \
           .role = BZ_ROLE_##its_role,                                           \
           .detail = BZ_##its_detail,                                            \
           .traits = its_traits}
#define BZ_ARGUMENT(i, type, ...) *(type const *)&words[i]
#define BZ_LOCAL(i, type, name, ...) name __attribute__((unused)) = words[i].integer
#define BZ_MEASURE(i, type, name, role, detail, traits, footprint) \
    (BZ_ROLE_##role == BZ_ROLE_MEMORY ? (void)(footprints[i] = footprint) : (void)0)

#define BZ_FOUR_CODE(member, symbols, summary, ...)                                                            \
    static const bz_parameter parameters_##member[] = {BZ_EACH(BZ_DESCRIPTION, __VA_ARGS__)};                  \
    static int invoke_##member(void *routine, const bz_word *words)                                            \
    {                                                                                                          \
        return ((int (*)(BZ_EACH(BZ_C_TYPE, __VA_ARGS__)))routine)(BZ_EACH(BZ_ARGUMENT, __VA_ARGS__));         \
    }                                                                                                          \
    static void measure_##member(const bz_word *words, const bz_plan_facts *planned, bz_footprint *footprints) \
    {                                                                                                          \
        const int64_t BZ_EACH(BZ_LOCAL, __VA_ARGS__);                                                          \
        (void)planned, BZ_EACH(BZ_MEASURE, __VA_ARGS__);                                                       \
    }
#define BZ_ONE_CODE(symbol, ...) BZ_FOUR_CODE(symbol, #symbol, __VA_ARGS__)

#define BZ_FOUR_ROW(member, symbols, summary, ...) \
    {symbols,                                      \
     summary,                                      \
     (void *const *)&BZ_TABLE_STRUCT.member,       \
     parameters_##member,                          \
     BZ_LENGTH(parameters_##member),               \
     invoke_##member,                              \
     measure_##member},
#define BZ_ONE_ROW(symbol, ...) BZ_FOUR_ROW(symbol, #symbol, __VA_ARGS__)
#define BZ_NO_ROW(...)

/* Defines `rows`. */
#define BZ_DESCRIBE(TABLE)                      \
    TABLE(BZ_NO_ROW, BZ_ONE_CODE, BZ_FOUR_CODE) \
    static const bz_row rows[] = {TABLE(BZ_NO_ROW, BZ_ONE_ROW, BZ_FOUR_ROW){0}}
