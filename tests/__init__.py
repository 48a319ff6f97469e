"""A regular package, or the `tests` that Ciw installs would hide it."""
