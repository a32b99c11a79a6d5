"""For each line of JSON, runs that argument list and prints its output and how long it took."""

import json
import os
import shutil
import sys
import time

environment = dict(os.environb)
for line in sys.stdin:
    argv = json.loads(line)
    program = shutil.which(argv[0])
    start = time.perf_counter()
    reader, writer = os.pipe()
    wiring = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0), (os.POSIX_SPAWN_DUP2, writer, 1)]
    pid = os.posix_spawn(program, argv, environment, file_actions=wiring)
    os.close(writer)
    output = b""
    while chunk := os.read(reader, 65536):
        output += chunk
    os.close(reader)
    os.waitpid(pid, 0)
    ms = (time.perf_counter() - start) * 1000
    print(json.dumps({"ms": ms, "output": output.decode()}), flush=True)
