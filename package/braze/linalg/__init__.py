"""numpy.linalg on the device."""
