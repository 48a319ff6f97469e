"""Commands, under a node's own key. Kinds 80 to 95."""
