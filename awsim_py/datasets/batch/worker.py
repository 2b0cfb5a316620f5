"""A command that ends with its parent. The parent's id comes before the command's arguments."""

import ctypes
import os
import runpy
import signal
import sys

_PR_SET_PDEATHSIG = 1


def end_with(parent: int) -> None:
    """From now on this process is killed when that one ends."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # No signal comes for a parent that died before that call.
    if os.getppid() != parent:
        sys.exit("Stopped before it was done.")


if __name__ == "__main__":
    end_with(int(sys.argv.pop(1)))
    runpy.run_module("awsim_py", run_name="__main__")
