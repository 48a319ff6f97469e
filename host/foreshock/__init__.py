"""Foreshock host tools: fleets, emulation and the gateway."""
