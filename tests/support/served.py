"""The server's parts in the test's own event loop, with a real worker process."""

import asyncio
import json
from contextlib import asynccontextmanager

from dev.webhook import review
from webhook.model.review import Review
from webhook.server.dispatch import Dispatcher
from webhook.server.worker import Worker


@asynccontextmanager
async def running_worker(config):
    worker = Worker(config)
    task = asyncio.create_task(worker.run())
    try:
        yield worker
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def reply(config, source, route, *objects):
    """To an ordinary review, which needs no worker."""
    request = Review(json.dumps(review(*objects)).encode())
    return await Dispatcher(config, source, Worker(config)).reply(route, request, lambda: 10)
