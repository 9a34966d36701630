spamfilter backup --db /var/lib/spamfilter/store.db /var/lib/spamfilter/before-upgrade.backup
/opt/spamfilter/bin/pip install --force-reinstall '.[imap,web]'
spamfilter setup --server --yes
