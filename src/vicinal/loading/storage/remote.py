"""Files behind fsspec. Requests run on fsspec's own event loop, many at once, and are repeated until they succeed."""

import asyncio
import os
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from random import SystemRandom
from typing import Any, NamedTuple, TypeVar

from vicinal.core.errors import StorageError, cause_in_words
from vicinal.core.extras import require
from vicinal.loading.storage.files import File

Result = TypeVar("Result")

IN_FLIGHT = 64
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 4  # seconds
_LISTING_SECONDS = 10  # a wrong address is far likelier then than an outage
_VERSION_KEYS = ("ETag", "etag", "generation", "blob_id", "mtime", "LastModified", "last_modified", "created")
_SECRETS = re.compile(r"(?<=://)[^/@]*:[^/@]*@|\?[\w-]+=\S*")


class _Connection(NamedTuple):
    process: int
    system: Any
    loop: asyncio.AbstractEventLoop
    turns: asyncio.Semaphore


class Remote:
    """The file system that a URL is in."""

    def __init__(self, url: str, options: Mapping[str, Any], retry_seconds: float) -> None:
        self._url, self._options, self._retry_seconds = url, dict(options), retry_seconds
        self._connection: _Connection | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_connection": None}

    def _connected(self) -> _Connection:
        """A fork has lost the loop's thread, and must not share its parent's sockets."""
        if self._connection is None or self._connection.process != os.getpid():
            core, loops = (require(f"fsspec.{name}", "remote", "Reading from a URL") for name in ("core", "asyn"))
            system = core.url_to_fs(self._url, **self._options)[0]
            self._connection = _Connection(os.getpid(), system, loops.get_loop(), asyncio.Semaphore(IN_FLIGHT))
        return self._connection

    def path_of(self, url: str) -> str:
        return str(self._connected().system._strip_protocol(url.rpartition("::")[2]))

    def name_of(self, path: str) -> str:
        protocol = self._url.rpartition("::")[2].partition("://")[0]
        return without_secrets(
            path if "://" in path else f"{protocol}://{path.removeprefix('/' * (protocol != 'file'))}"
        )

    def listed(self, method: str, path: str, **options: Any) -> Any:
        """The result of a method such as `info` or `glob`, and not an earlier one's."""
        system = self._connected().system
        system.invalidate_cache()
        ask, final = partial(getattr(system, method), path, **options), (FileNotFoundError, PermissionError)
        seconds = min(self._retry_seconds, _LISTING_SECONDS)
        try:
            return awaited(self._send(path, partial(_in_thread, ask), seconds, final))
        except PermissionError as cause:
            problem = f"Cannot read {self.name_of(path)}: {cause_in_words(cause)}"
            raise PermissionError(f"{problem}. Check the credentials in storage_options.") from cause

    def request_range(self, path: str, start: int, size: int) -> Future[bytes]:
        async def attempt() -> bytes:
            data = await self._bytes(path, start, start + size) if size else b""
            if len(data) > size:
                raise StorageError(f"The server of {self.name_of(path)} can't give a part of a file. Download it.")
            if len(data) < size:
                raise OSError(f"asked for {size:,} bytes, and got {len(data):,}")
            return data

        return self._send(path, attempt, self._retry_seconds, (StorageError,))

    def request_file(self, path: str, witness: str) -> Future[bytes]:
        """A server that is starting may deny having any file. So one is only missing while `witness` is there."""

        async def attempt() -> bytes:
            try:
                return await self._bytes(path)
            except FileNotFoundError:
                await self._bytes(witness, 0, 1)
            try:
                return await self._bytes(path)
            except FileNotFoundError:
                raise _MissingError("No such file") from None

        return self._send(path, attempt, self._retry_seconds, (_MissingError,))

    async def _bytes(self, path: str, start: int | None = None, end: int | None = None) -> bytes:
        system = self._connected().system
        if type(system).async_impl:
            return bytes(await system._cat_file(path, start=start, end=end))
        return bytes(await _in_thread(partial(system.cat_file, path, start=start, end=end)))

    def _send(
        self,
        path: str,
        attempt: Callable[[], Awaitable[Result]],
        seconds: float,
        final: tuple[type[Exception], ...] = (),
    ) -> Future[Result]:
        """Each back end has errors of its own for a lost connection, so all but the `final` ones count as passing."""
        connection = self._connected()

        async def patiently() -> Result:
            began, pause = time.monotonic(), _FIRST_PAUSE
            failed_at: float | None = None
            while True:
                try:
                    async with connection.turns:
                        began = time.monotonic()
                        return await attempt()
                except final:
                    raise
                except Exception as cause:
                    failed_at = failed_at or began
                    if (left := failed_at + seconds - time.monotonic()) <= 0:
                        raise self._outage(path, seconds, cause) from cause
                # At random, so that many ranks don't all come back at once.
                await asyncio.sleep(min(pause * SystemRandom().uniform(0.5, 1), left))
                pause = min(2 * pause, _LONGEST_PAUSE)

        return asyncio.run_coroutine_threadsafe(patiently(), connection.loop)

    def _outage(self, path: str, seconds: float, cause: Exception) -> StorageError:
        words = "it is not there" if isinstance(cause, FileNotFoundError) else without_secrets(cause_in_words(cause))
        problem = f"Cannot read {self.name_of(path)}, after trying for {seconds:g} s: {words}"
        return StorageError(f"{problem}. Check the server and storage_options, or raise retry_seconds.")


class RemoteFile(File):
    is_remote = True

    def __init__(self, remote: Remote, path: str, info: Mapping[str, Any]) -> None:
        self.remote, self.path, self.name = remote, path, remote.name_of(path)
        if info.get("size") is None:
            raise ValueError(f"The server doesn't tell the size of {self}, so it can't be read in parts. Download it.")
        self.size = int(info["size"])
        self.version = f"{self.size} {next((info[key] for key in _VERSION_KEYS if info.get(key)), '')}"

    def read(self, start: int, size: int) -> bytes:
        return awaited(self.request(start, size))

    def request(self, start: int, size: int) -> Future[bytes]:
        return self.remote.request_range(self.path, start, size)

    def afresh(self) -> "RemoteFile":
        return RemoteFile(self.remote, self.path, self.remote.listed("info", self.path))


class _MissingError(FileNotFoundError):
    def __init__(self, words: str) -> None:
        super().__init__(2, words)


def is_url(path: str) -> bool:
    return re.match(r"([\w+.-]+::)*[a-zA-Z][\w+.-]+://", path) is not None


def without_secrets(text: str) -> str:
    """Without a URL's password or signature."""
    return _SECRETS.sub("", text)


def awaited(request: Future[Result]) -> Result:
    try:
        return request.result()
    finally:
        request.cancel()  # after Ctrl-C


async def _in_thread(function: Callable[[], Result]) -> Result:
    """In one that ends with the call. The loop's own pool would be small, and stay."""
    pool = ThreadPoolExecutor(1, "vicinal-request")
    result = asyncio.wrap_future(pool.submit(function))
    pool.shutdown(wait=False)
    return await result
