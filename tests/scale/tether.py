"""`python tether.py SIGNAL COMMAND...` runs a command until standard input closes, as it does when the tests die too.

Then the command gets the signal, and whatever is left of it and its descendants is killed.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

SECONDS_TO_STOP = 10


def stop_when_let_go(command: psutil.Process, how: signal.Signals, stopping: threading.Lock) -> None:
    os.read(0, 1)
    with stopping, suppress(psutil.NoSuchProcess):
        family = [command, *command.children(recursive=True)]
        command.send_signal(how)
        if how != signal.SIGKILL:
            psutil.wait_procs(family[1:], timeout=SECONDS_TO_STOP)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()


if __name__ == "__main__":
    child, stopping = subprocess.Popen(sys.argv[2:], stdin=subprocess.DEVNULL), threading.Lock()
    arguments = (psutil.Process(child.pid), signal.Signals[sys.argv[1]], stopping)
    threading.Thread(target=stop_when_let_go, args=arguments, daemon=True).start()
    child.wait()
    with stopping:
        os.killpg(os.getpid(), signal.SIGKILL)  # The tether leads a group of its own, which holds any orphans.
