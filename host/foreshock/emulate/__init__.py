"""Nodes without hardware: boards in Renode, or the firmware core in this process."""
