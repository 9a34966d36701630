systemctl stop spamfilter
spamfilter setup --server --undo --yes
mv /var/lib/spamfilter/store.db* "$(mktemp -d /var/lib/spamfilter/newer.XXXX)"
/opt/spamfilter/bin/pip install --force-reinstall '.[imap,web]'
spamfilter restore --db /var/lib/spamfilter/store.db /var/lib/spamfilter/before-upgrade.backup
chown -R spamfilter: /var/lib/spamfilter
systemctl start spamfilter
