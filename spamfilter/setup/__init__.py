"""The parts of this machine that let the filter work unattended.

config_file   saves accounts in the user's config file
autostart     the systemd unit or launchd agent that runs `sync`
forecast      what to expect of the filter on the mail that it has learned
"""
