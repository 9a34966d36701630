from spamfilter.cli.main import main

main()
