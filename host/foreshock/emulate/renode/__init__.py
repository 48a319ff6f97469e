"""Boards emulated by Renode, running the image that would be flashed."""

from foreshock.emulate.renode.lockstep import RenodeNode, RenodeNodes, start_renode

__all__ = ["RenodeNode", "RenodeNodes", "start_renode"]
