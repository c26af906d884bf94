"""The worker's main loop. Standard input is a socket; each request and each response is one line of JSON."""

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
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ingot_worker import Message, UserError

#: The module that has each task's handler, which is named after the task.
MODULES = {
    "hook": "hooks",
    "call": "functions",
    "read": "open_tables",
    "write": "open_tables",
    "publish": "open_tables",
    "spark": "spark_server",
    "warehouse": "warehouses",
    "convert": "conversion",
    "credentials": "buckets",
}
running_requests: list[None] = []


@contextmanager
def working() -> Iterator[None]:
    running_requests.append(None)
    try:
        yield
    finally:
        running_requests.pop()


def dispatch(request: Message) -> Message:
    module = importlib.import_module(f"ingot_worker.{MODULES[request['task']]}")
    return dict(getattr(module, request["task"])(request))


def encode(response: Message) -> bytes:
    return json.dumps(response, ensure_ascii=False).encode(errors="replace") + b"\n"


def respond(handler: Callable[[Message], Message], request: Message) -> Message:
    """Calls `handler`, and turns any exception into an error response."""
    try:
        return handler(request)
    except UserError as error:
        return error.response
    except Exception as error:
        return {"error": "".join(traceback.format_exception_only(error)).strip()}


def kill_on_disconnect(connection: socket.socket) -> None:
    """Kills the worker if the program goes away mid-task, so that it cannot write while the next run does."""
    poll = select.poll()
    poll.register(connection, select.POLLRDHUP)
    poll.poll()
    if running_requests:
        os.killpg(0, signal.SIGKILL)


def serve() -> None:
    connection = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable()
    sys.dont_write_bytecode = True
    watcher = threading.Thread(target=kill_on_disconnect, args=[connection], daemon=True)
    watcher.start()
    for line in connection.makefile("rb"):
        with working():
            result = respond(dispatch, json.loads(line))
            sys.stdout.flush()
        connection.sendall(encode(result))
    watcher.join()
    # Skip the interpreter's shutdown: nothing needs cleaning up, and some libraries are slow to unload.
    os._exit(0)
