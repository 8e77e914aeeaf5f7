"""`python -m wsb`."""

from wsb.cli.app import main

main()
