"""What was decided about delivered mail. It is kept apart from the store, so that writing it locks nothing there.

rows      what is kept of one verdict, and its form as bytes
book      what a backend provides; `sqlite` and `redis` are the two
history   recording, searching, and the link from a verdict to a lesson
stats     the counts, week by week
digest    the day's held mail as a message
"""
