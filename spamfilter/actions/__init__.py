"""What a user can do, each in one place. The commands, the page, the daemon and `Filter` parse, call one, and show.

identify   which message is meant, and what it has been taught
correct    teach or forget messages, and move their copies; `review` does so by asking
moving     carry out moves in the saved accounts, and say what became of them
senders    allow and block senders, and note correspondents
undo       take a run back, or bring it back, with its moves
maintain   check, repair and prune the store
set_up     save an account and learn from it, or remove it; `set_up_server` does so for a mail server
sweep      sync every user's mailbox
status     what has been learned, and what is lacking
listing    the history with its lessons, and what still needs a look; `suspects` has the labels that seem wrong
report     the counts, the log and the users, for `status`, `stats`, `log` and the page; `lesson_count` is for metrics
doctor     the checks of `spamfilter doctor`; `doctor_server` has those of a daemon
"""
