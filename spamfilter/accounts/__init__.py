"""Learn from the folders that mail is in, and move mail between them.

account     what a place that holds mail provides; `imap`, `dovecot`, `maildir` and `notmuch` do
saved       an account's settings, from flags or the config file
roles       what each folder is for, by `names` and flags; `renames` follows a folder to a new name
placement   what it means that a message is where it is, as a state machine; `tags` does the same for junk tags
state       what is remembered of an account between passes
sync        one pass; `downloads` reads new mail, `holding` keeps back a slip's lessons, and `sent` notes correspondents
filing      moves a pass's spam and unsure mail; `second_look` finds what a lesson bears on
watch       pass after pass
trouble     what needs the user; `notices` tells them
mover       moves a message that the user has corrected
"""
