"""Keeps copies of the best-ranked assets on fast storage. Originals are only ever read."""
