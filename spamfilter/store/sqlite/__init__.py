"""The backend in one SQLite file."""
