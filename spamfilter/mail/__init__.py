"""Mailboxes to raw bytes, and raw bytes to what a reader sees."""
