"""Thousands of whole nodes, the real C, on simulated brokers and lines."""
