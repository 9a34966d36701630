require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables"];

if environment :matches "imap.user" "*" {
  set "user" "${1}";
}
if environment :matches "imap.mailbox" "*" {
  set "folder" "${1}";
}
if string "${folder}" "Junk" {
  pipe :copy "spamfilter-learn" ["${user}", "spam"];
} elsif not string :matches "${folder}" ["*Trash*", "*Deleted*", "*Junk*", "*Spam*", "*已删除*", "*垃圾*"] {
  pipe :copy "spamfilter-learn" ["${user}", "ham"];
}
