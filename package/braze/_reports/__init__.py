"""What braze tells users about itself: plans, profiles, timings and the installation."""
