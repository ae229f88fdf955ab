/* foresight.h: single values that the host knows without waiting for the device.
 * A loop that branches on one element after another would wait at every step. So the host keeps the value of each
 * number that it has read, and a window on each array whose elements keep causing waits. It follows exact arithmetic
 * on those values, and stores of them. The device still computes everything: this only answers reads sooner. */
#pragma once

#include "engine/tape.h"

/* True if the host knows the value of `a`, which has one element. */
bool bz_recall(const bz_array *a, bz_value *value);
/* The host has waited for the one element of `a`; `writes` is what its buffer counted before the wait. */
void bz_remember(const bz_array *a, const bz_value *value, unsigned writes);
/* Follows an operation that has just been put on the tape. With NULL, what it writes is unknown. */
void bz_foresee(const bz_array *out, const bz_operation *operation);
/* The user picks this one element of an array. Opens a window on it, with a wait, if that will save waits. */
int bz_notice_element(bz_array *element);
