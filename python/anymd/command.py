"""The whole command line, in a process of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from ._native import ERRORS, Error, Word, as_bytes, library, word_list


def main() -> None:
    """Becomes the program that a wheel holds, or else calls the same code in the library."""
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # which Python ignores
        signal.signal(number, signal.SIG_DFL)
    program = Path(__file__).parent / "bin/anymd"
    if program.exists() and not os.environ.get("ANYMD_LIBRARY"):
        os.execv(program, [str(program), *sys.argv[1:]])
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(library().anymd_main(len(sys.argv), word_list(["anymd", *sys.argv[1:]])))


def run(*words: Word, folder: str | os.PathLike[str] | None = None) -> None:
    """Runs a job, or a batch of replicas, to its end. Ctrl-C lets it write its checkpoints first."""
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]))
    # In a session of its own, it gets Ctrl-C only once: from here.
    with subprocess.Popen(
        [sys.executable, "-m", "anymd", *map(as_bytes, words)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            message = process.communicate()[1]
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            process.communicate()
            raise
    if process.returncode:
        raise ERRORS.get(process.returncode, Error)(message.strip() or f"anymd ended with status {process.returncode}")
    sys.stderr.write(message)
