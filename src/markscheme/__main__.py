from markscheme.cli import main

main()
