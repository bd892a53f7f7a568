"""Threads for code that we did not write. They are daemons, so one that hangs cannot keep the process from ending."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


class DaemonThreads(ThreadPoolExecutor):
    """A new thread for each call: a pool's queue would count as latency, and Python waits for a pool at exit."""

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()

        def work() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(*args, **kwargs))
                # An asyncio future cannot carry these.
                except (SystemExit, KeyboardInterrupt, StopIteration) as error:
                    future.set_exception(RuntimeError(repr(error)))
                except BaseException as error:
                    future.set_exception(error)

        Thread(target=work, daemon=True).start()
        return future


_THREADS = DaemonThreads()


async def in_thread(function: Callable[..., T], *args: Any) -> T:
    return await asyncio.wrap_future(_THREADS.submit(function, *args))


def new_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(DaemonThreads())
    return loop


def background_loop() -> asyncio.AbstractEventLoop:
    """Start a loop that runs in a thread of its own until it is stopped."""
    loop = new_loop()

    def serve() -> None:
        loop.run_forever()
        close_loop(loop)

    Thread(target=serve, daemon=True).start()
    return loop


def close_loop(loop: asyncio.AbstractEventLoop) -> None:
    """Cancel the loop's tasks and close it.

    Unlike `asyncio.run`, do not wait for a task that ignores being cancelled.
    """
    left_over = asyncio.all_tasks(loop)  # Such as litellm's logging worker.
    for task in left_over:
        task.cancel()
    if left_over:
        loop.run_until_complete(asyncio.wait(left_over, timeout=1))
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.close()
