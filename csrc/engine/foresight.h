/* foresight.h: loops over single elements, which the host runs in place of the device.
 * The host keeps the value of each number that it has read or computed, and a window on each array that is being gone
 * through element by element. Exact arithmetic on known values, and stores of them, make no record: the host owes
 * them to the device, and settles before anything else uses the buffer. */
#pragma once

#include "engine/tape.h"

/* True if the host knows the value of `a`, which has one element. */
bool bz_recall(const bz_array *a, bz_value *value);
/* The host has waited for the one element of `a`; `writes` is what its buffer counted before the wait. */
void bz_remember(const bz_array *a, const bz_value *value, uint64_t writes);
/* The user picks, or has just stored, this one element of an array. Opens a window on it if that should pay. */
int bz_notice_pick(bz_array *element);
int bz_notice_store(bz_array *element);

/* Stores a known value in the one element of `out` without a record, if that is worthwhile. */
bool bz_owe(const bz_array *out, const bz_value *value);
/* A record that writes `out` has been appended. `value` is that of its one element, or NULL if unknown. */
void bz_follow_write(const bz_array *out, const bz_value *value);
/* Puts what the host owes the buffer on the tape. Lets the GIL go only if it owes something. */
int bz_settle(bz_buffer *buffer);
/* The same for every window of the device. */
int bz_settle_windows(bz_device *device);
