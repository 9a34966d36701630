"""A message to tokens by field, and tokens to a sparse vector of 64-bit ids."""
