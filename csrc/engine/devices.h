/* devices.h: which devices there are. They live as long as the process. */
#pragma once

#include "core/device.h"

/* The one that new arrays go to: this thread's entered Device, else BRAZE_DEVICE, else a GPU if there is one.
 * The first call looks for a GPU; importing braze does not. */
bz_device *bz_default_device(void);
/* "cpu", "cuda" or "cuda:N". */
bz_device *bz_device_named(const char *name);
/* Sets this thread's default, or with NULL clears it, and returns the one before. */
bz_device *bz_enter_device(bz_device *device);
/* The devices opened so far, the CPU first; NULL past the last. */
bz_device *bz_open_device(int index);
/* Has os.fork wait for the cpu device's work in other threads, so that the child finds the device whole. */
int bz_prepare_for_forks(void);
