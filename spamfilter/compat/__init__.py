"""The command lines of other filters."""
