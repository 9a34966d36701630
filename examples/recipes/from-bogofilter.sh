mkdir -p ~/.local/bin
ln -s "$(command -v spamfilter-bogofilter)" ~/.local/bin/bogofilter
spamfilter sync ~/Maildir
