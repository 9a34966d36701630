"""What was decided about delivered mail. It is kept apart from the store, so that writing it locks nothing there.

rows      what is kept of one verdict, and its form as bytes
backend   what `sqlite` and `redis` both provide
history   recording and searching
stats     the counts of verdicts and mistakes, period by period
digest    the day's held mail as a message
"""
