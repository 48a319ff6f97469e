"""The gateway: a dataflow graph between a fleet's messages and the archive."""
