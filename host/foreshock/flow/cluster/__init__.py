"""Blocks that do their work on a Dask cluster, with the results that they would have alone.

The engine keeps the block and its state. A task takes some of a batch and a copy of the state that
those packets concern, and returns what to emit and the new state. Nothing changes until every task
of the batch is back, so a lost worker costs only time, and checkpoints and edits see no difference.
"""
