"""Counts how often any process opens a file. Each line of input is answered with the count since the last."""
import ctypes
import os
import struct
import sys

IN_CLOSE_NOWRITE, IN_OPEN = 0x10, 0x20

libc = ctypes.CDLL(None, use_errno=True)
watch = libc.inotify_init1(os.O_NONBLOCK)
# Equal events in a row are merged, so the closes are asked for to keep the opens apart.
if libc.inotify_add_watch(watch, os.fsencode(sys.argv[1]), IN_OPEN | IN_CLOSE_NOWRITE) < 0:
    sys.exit(f"cannot watch {sys.argv[1]}: {os.strerror(ctypes.get_errno())}")

for _ in sys.stdin:
    try:
        events = os.read(watch, 1 << 20)
    except BlockingIOError:
        events = b""
    print(sum(mask == IN_OPEN for _, mask, _, _ in struct.iter_unpack("iIII", events)), flush=True)
