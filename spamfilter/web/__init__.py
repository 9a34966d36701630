"""The page in the browser. It is rendered on the server, and works through the same engine as the commands.

app       puts it together, and serves it
guard     who may see it
context   what a request has: its engine, its user, and the way back
pages     what is shown
forms     what is posted
actions   teaching, rules and moves, and taking them back
demo      a throwaway store with the sample mail
"""
