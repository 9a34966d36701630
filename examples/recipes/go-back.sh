spamfilter setup --server --undo --yes
systemctl stop spamfilter
cd /var/lib/spamfilter && mkdir newer && mv store.db* newer && cd -
/opt/spamfilter/bin/pip install --force-reinstall '.[imap,web]'
spamfilter restore --db /var/lib/spamfilter/store.db /var/lib/spamfilter/before-upgrade.backup
chown -R spamfilter: /var/lib/spamfilter
systemctl start spamfilter
