require ["fileinto", "mailbox"];

if header :is "X-Spam-Verdict" "spam" {
  fileinto :create "Junk";
  stop;
}
