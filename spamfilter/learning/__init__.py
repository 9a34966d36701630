"""Changing what a store knows: runs of learning, the refit after them, undoing and pruning."""
