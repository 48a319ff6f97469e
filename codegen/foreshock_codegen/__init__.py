"""Generators of dependency-free code: spatial routers and integer LSTM agents."""
