"""OpenEEW sensors as stations: their raw samples go through the nodes' own detector."""

from foreshock.gateway.openeew.block import OpenEew

__all__ = ["OpenEew"]
