if allof (header :is "X-Spam-Verdict" "unsure", not exists "X-Spam-Rule") {
  fileinto :create "Unsure";
  stop;
}
