"""Setting the filter up to work unattended, and finding out whether it does.

config_file   saves accounts in the user's config file
service       the systemd unit or launchd agent that runs `sync`
outlook       what to expect of the filter on the mail that it has learned
doctor        the checks of `spamfilter doctor`
recipes       which store the delivery recipes on this machine use
"""
