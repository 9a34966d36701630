mkdir -p ~/.local/bin
ln -s "$(command -v spamfilter-bogofilter)" ~/.local/bin/bogofilter
~/.local/bin/bogofilter -n -B ~/Maildir
~/.local/bin/bogofilter -s -B ~/Maildir/.Junk
