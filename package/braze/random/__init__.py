"""numpy.random on the device."""
