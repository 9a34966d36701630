"""Learn from the folders that mail is in. `rules` says what a sighting means; `sync` applies that to an `account`."""
