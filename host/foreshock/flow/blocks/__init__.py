"""The built-in kinds of block."""
