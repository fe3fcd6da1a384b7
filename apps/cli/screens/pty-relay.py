"""Runs a command in a pseudo-terminal of COLUMNS by ROWS, and copies what it prints to standard output.

Usage: pty-relay.py COLUMNS ROWS COMMAND...    Each line on standard input, "COLUMNS ROWS", resizes the terminal.
"""
import os
import pty
import sys
import termios
import threading
import fcntl
import struct


def resize(terminal, columns, rows):
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", int(rows), int(columns), 0, 0))


def follow_resizes(terminal):
    while line := os.read(0, 64):
        resize(terminal, *line.split())


child, terminal = pty.fork()
if child == 0:
    resize(0, *sys.argv[1:3])
    os.execvp(sys.argv[3], sys.argv[3:])

threading.Thread(target=follow_resizes, args=[terminal], daemon=True).start()
try:
    while printed := os.read(terminal, 65536):
        sys.stdout.buffer.write(printed)
        sys.stdout.buffer.flush()
except OSError:
    pass  # This is how Linux says that the command has closed the terminal.
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
