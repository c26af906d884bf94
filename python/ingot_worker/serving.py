"""Answers each line of JSON on standard input, which is a socket, with another."""

import faulthandler
import importlib
import json
import os
import select
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable

from ingot_worker import Message, Refusal

MODULES = {"hook": "hooks", "read": "open_tables", "write": "open_tables", "publish": "open_tables", "spark": "spark"}
is_busy = threading.Event()


def by_task(request: Message) -> Message:
    module = importlib.import_module(f"ingot_worker.{MODULES[request['task']]}")
    return dict(getattr(module, request["task"])(request))


def line_of(answer: Message) -> bytes:
    return json.dumps(answer, ensure_ascii=False).encode(errors="replace") + b"\n"


def answering(work: Callable[[Message], Message], request: Message) -> Message:
    try:
        return work(request)
    except Refusal as refusal:
        return refusal.answer
    except Exception as error:
        return {"error": "".join(traceback.format_exception_only(error)).strip()}


def die_with_program(line: socket.socket) -> None:
    """Work that nobody waits for must not write beside the next run's."""
    poll = select.poll()
    poll.register(line, select.POLLRDHUP)
    poll.poll()
    if is_busy.is_set():
        os.killpg(0, signal.SIGKILL)


def serve() -> None:
    line = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable()
    sys.dont_write_bytecode = True
    threading.Thread(target=die_with_program, args=[line], daemon=True).start()
    for text in line.makefile("rb"):
        is_busy.set()
        result = answering(by_task, json.loads(text))
        sys.stdout.flush()
        is_busy.clear()
        line.sendall(line_of(result))
    # Nothing is left to tidy, and some libraries are slow to unload.
    os._exit(0)
