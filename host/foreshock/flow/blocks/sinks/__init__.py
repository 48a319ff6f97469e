"""Blocks that take packets out of a flow, each through an outbox."""
