"""The outside programs that Foreshock runs: finding, installing and supervising them."""
