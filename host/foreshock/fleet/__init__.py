"""A fleet of nodes: its description, its firmware and its wire format."""
