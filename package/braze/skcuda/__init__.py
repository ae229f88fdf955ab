"""scikit-cuda's modules and signatures, and the part of PyCUDA that goes with them. Import each module by name."""
