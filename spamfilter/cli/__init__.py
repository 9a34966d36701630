"""The `spamfilter` command. Each subcommand parses its options, calls one action, and shows the result."""
