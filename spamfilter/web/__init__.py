"""The page in the browser. It is rendered on the server, and calls the same actions as the commands.

app       puts it together, and serves it
guard     who may see it
context   what a request has: its engine, its user, and the way back
pages     what is shown
forms     what is posted, and the notice that says what it did
demo      a throwaway store with the sample mail
"""
