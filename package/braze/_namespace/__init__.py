"""The parts of NumPy's namespace that are not array computations of braze's own."""
