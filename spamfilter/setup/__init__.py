"""The parts of this machine that let the filter work unattended.

config_file   saves accounts in the user's config file
autostart     the systemd unit or launchd agent that runs `sync`
forecast      what to expect of the filter on the mail that it has learned
own_folders   which of the user's own folders hold real mail
server_plan   what a mail server lacks; `server_files` writes its files, and `postfix` knows its milters
"""
