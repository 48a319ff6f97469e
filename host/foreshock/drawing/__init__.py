"""What reports share: a style, a map, and a page that needs no network and runs no script."""
