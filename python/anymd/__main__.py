"""`python -m anymd` is the command line."""

import signal
import sys

from ._native import library, word_list

signal.signal(signal.SIGINT, signal.SIG_DFL)
sys.exit(library().anymd_main(len(sys.argv), word_list(["anymd", *sys.argv[1:]])))
