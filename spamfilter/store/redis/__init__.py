"""The backend on Redis or Valkey."""
