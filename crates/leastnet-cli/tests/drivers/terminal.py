"""Runs a command in a pseudo-terminal until its screen shows a text, and then stops it by a key or a signal.

Usage: terminal.py TEXT KEY|SIGNAL COMMAND...
Prints that screen, what followed the view, and the exit status.
"""

import fcntl
import os
import pty
import signal
import struct
import sys
import termios

import pyte

text, stop, *command = sys.argv[1:]
child, terminal = pty.fork()
if child == 0:
    fcntl.ioctl(2, termios.TIOCSWINSZ, struct.pack("HHHH", 30, 80, 0, 0))
    os.execvp(command[0], command)
signal.alarm(120)
screen, written = pyte.Screen(80, 30), b""
stream = pyte.ByteStream(screen)
while text not in "\n".join(screen.display):
    written += (chunk := os.read(terminal, 1 << 16))
    stream.feed(chunk)
print("\n".join(screen.display))
assert not termios.tcgetattr(terminal)[3] & termios.ICANON
if stop.startswith("SIG"):
    os.kill(child, signal.Signals[stop])
else:
    os.write(terminal, stop.replace("^C", "\x03").encode())
try:
    while chunk := os.read(terminal, 1 << 16):
        written += chunk
except OSError:  # The program has closed its end.
    pass
status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
assert termios.tcgetattr(terminal)[3] & termios.ICANON and termios.tcgetattr(terminal)[3] & termios.ECHO
_, after = written.split(b"\x1b[?1049l")
assert b"\x1b[?25h" in after and b"\x1b]" not in written
print(after.decode(), f"status {status}")
