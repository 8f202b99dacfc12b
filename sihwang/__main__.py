from sihwang.cli import main

main()
