"""numpy.fft on the device."""
