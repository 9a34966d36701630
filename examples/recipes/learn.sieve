require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables"];

if environment :matches "imap.user" "*" {
  set "user" "${1}";
}
if environment :is "imap.mailbox" "Junk" {
  pipe :copy :try "spamc" ["-s", "268435456", "-u", "${user}", "-L", "spam"];
} elsif not environment :is "imap.mailbox" "Trash" {
  pipe :copy :try "spamc" ["-s", "268435456", "-u", "${user}", "-L", "ham"];
}
