"""kombu's filesystem broker, made safe to share between processes."""

from json import JSONDecodeError
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem


class Channel(filesystem.Channel):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        Path(self.data_folder_out).mkdir(parents=True, exist_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            return super()._get(queue)
        except JSONDecodeError:
            # It was still being written, which would stop the worker. Lost wake-ups are sent again.
            raise Empty from None


class Transport(filesystem.Transport):
    Channel = Channel
