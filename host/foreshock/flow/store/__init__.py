"""What lets a flow outlast a kill: checkpoints, journals, outboxes and dead letters."""
