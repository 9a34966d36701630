"""What overrides the model: the user's rules, and the people they write to.

patterns   how a rule is written, and which patterns fit an address
lists      files of rules, ours and SpamAssassin's
origin     who a message says it is from, and what it answers
lookup     what a store knows of that sender
decision   the verdict, given the model's and that knowledge
"""
