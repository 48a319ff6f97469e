"""Emulated nodes, a real broker and the gateway, all on one virtual clock."""
