"""The page in the browser. It is rendered on the server, and calls the same actions as the commands.

app       puts it together, and serves it
guard     who may see it
context   what a request has: its engine, its user, and the way back
pages     what is shown
forms     what is posted
notices   what is remembered of that, to say what it did and to undo it
texts     subjects, names and times as they are shown
demo      a throwaway store with the sample mail
"""
