require ["vnd.dovecot.filter", "fileinto", "mailbox", "imap4flags"];

if not filter "spamfilter" "filter" {
  keep :flags "Unscanned";
} elsif header :is "X-Spam-Flag" "YES" {
  fileinto :create "Junk";
  stop;
}
