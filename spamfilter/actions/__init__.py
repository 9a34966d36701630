"""What a user can do, each in one place. The commands, the page, the daemon and `Filter` parse, call one, and show.

identify   which message is meant, and what it has been taught
correct    teach or forget messages, and move their copies; `review` does so by asking
moving     carry out moves in the saved accounts, and say what became of them
senders    allow and block senders, and note correspondents
undo       take a run back, or bring it back, with its moves
maintain   check, repair and prune the store
set_up     save an account and learn from it, or remove it
status     what has been learned, and what is lacking
report     the counts, the log and the users, for `status`, `stats`, `log` and the page
listing    the history with its lessons, and what still needs a look; `suspects` has the labels that seem wrong
doctor     the checks of `spamfilter doctor`
"""
