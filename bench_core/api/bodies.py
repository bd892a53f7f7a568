"""Large request bodies, which may be compressed. One is read only after its sender's token has been checked."""

import gzip
import io
import zlib
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool

MAX_BODY_BYTES = 20 * 2**20
"""The limit holds both for a body as it is sent and once it is unpacked."""


async def _body(request: Request) -> bytes:
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "", "gzip", "deflate"):
        raise HTTPException(415, "Send the body as it is, or with Content-Encoding gzip or deflate.")
    body = await request.body()
    return await run_in_threadpool(_unpacked, body, encoding) if encoding in ("gzip", "deflate") else body


def _unpacked(body: bytes, encoding: str) -> bytes:
    try:
        if encoding == "gzip":
            unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
        else:
            stream = zlib.decompressobj()
            unpacked = stream.decompress(body, MAX_BODY_BYTES + 1)
            if not stream.eof and len(unpacked) <= MAX_BODY_BYTES:
                raise EOFError
    except (OSError, EOFError, zlib.error):
        raise HTTPException(400, f"The body is not a whole {encoding} stream.") from None
    if len(unpacked) > MAX_BODY_BYTES:
        raise HTTPException(413, f"Unpacked, the body is over {MAX_BODY_BYTES // 2**20} MB. Send smaller batches.")
    return unpacked


LargeBody = Annotated[bytes, Depends(_body)]
