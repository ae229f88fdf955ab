/* device_type.h: braze.Device. */
#pragma once

#include "core/device.h"

/* The one Device object that stands for `device`. */
PyObject *bz_device_object(bz_device *device);
/* From a Device, or a device's name. */
bz_device *bz_device_from_object(PyObject *object);
