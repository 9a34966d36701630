"""Changing what a store knows.

run        a run of learning: any number of lessons, undone as one
lessons    which label stands, and how a lesson reaches the ledger
contacts   whom the user writes to, and which lessons bear on a sender
refit      the weights, after labels have changed
undoing    undoing and redoing a run, of labels or of rules
prune      retiring old messages, and old runs
"""
