"""Elementwise formulas, differences and statistics."""
