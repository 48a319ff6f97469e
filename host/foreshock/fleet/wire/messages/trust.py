"""Proving that a frame is fresh. Kinds 24 to 31."""
