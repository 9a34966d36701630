"""Commands that fetch public corpora and write them as messages with a TREC-format index."""
