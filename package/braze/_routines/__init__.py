"""NumPy's main namespace beyond the C core, composed from it so that it fuses. One folder for each subject."""
