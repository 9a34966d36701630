"""What the tests share: made-up mail, stores, mailboxes, and real servers on loopback."""
