"""What overrides the model: the user's rules, and the people they write to.

patterns   how rules and lists of them are written, and which patterns fit an address
plain_from the form of From that every parser reads alike
dmarc      what servers report of the sender's domain
origin     who a message says it is from, whether to believe it, and what it answers
standing   what a store knows of that sender, and the verdict that follows
"""
