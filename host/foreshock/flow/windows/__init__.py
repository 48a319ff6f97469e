"""What the `window` block is made of: parameters, aggregates and the open windows."""
