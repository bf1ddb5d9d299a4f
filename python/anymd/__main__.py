"""`python -m anymd` is the command line."""

from .command import main

main()
