"""The `syngen-pipeline` command."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's own handler would never get a turn, and `tag` would not stop on Ctrl-C.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.command(["syngen-pipeline", *sys.argv[1:]], [sys.executable, "-m", "syngen_pipeline"]))


if __name__ == "__main__":
    main()
