"""Run a generated router, in its own runtime, over files of any size."""
