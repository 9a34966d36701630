"""The languages of learned mail. All of it works on ids, since a store keeps no text.

discovery  finds the languages of a sample, and the words that tell each
names      says what they are called
teller     tells which of them a message is in; scoring needs only this
census     counts each one's ham and spam, for the fit
"""
