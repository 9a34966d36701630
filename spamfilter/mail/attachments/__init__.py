"""The words and links in attached files. `kinds` tells what a file is, and `opener` has `formats` read it."""
