"""Containers and C primitives for the compiled code. They know nothing of mail."""
