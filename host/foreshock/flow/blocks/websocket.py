"""Messages from a WebSocket server."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from pydantic import Field, field_validator
from websockets.asyncio.client import connect

from foreshock.flow.block import Block, Output, Unavailable
from foreshock.flow.blocks.background import Background, check_url, public_url
from foreshock_codegen.files import Settings

_INBOX_MESSAGES = 256


class WebSocketParams(Settings):
    url: str
    headers: dict[str, str] = Field(default_factory=dict)
    send: list[str] = Field(default_factory=list)
    timeout_seconds: float = Field(default=20.0, gt=0)
    max_bytes: int = Field(default=1_000_000, ge=1)

    @field_validator("url")
    @classmethod
    def _is_websocket(cls, url: str) -> str:
        return check_url(url, "ws", "wss")


@dataclass
class WebSocketState:
    held: list[str | bytes] = field(default_factory=list)  # Received, but not yet emitted.


class WebSocket(Block):
    """A lost connection restarts the block, so the engine's back-off paces the reconnecting."""

    params: WebSocketParams
    state: WebSocketState
    messages: Output[str | bytes] = Output(str | bytes)  # type: ignore[arg-type]

    def open(self) -> None:
        self._inbox: deque[str | bytes] = deque()
        self._has_room = asyncio.Event()
        self._background = Background(self.context.name, self.context.wake)
        self._listening = self._background.start(self._listen(self._inbox, self._has_room))

    def poll(self) -> None:
        has_ended = self._listening.done()  # Asked first, so that no last message is missed.
        held, room = self.state.held, self.context.room
        if not held and self._inbox:
            self._take_inbox()
            self._background.call(self._has_room.set)
        if held and room:
            self.messages.emit_many(held[:room])
            del held[:room]
        elif has_ended and not held:
            why = self._listening.exception() or "closed by the server"
            raise Unavailable(f"{public_url(self.params.url)}: {str(why) or 'timed out'}")

    def close(self) -> None:
        self._background.close()
        self._take_inbox()

    def _take_inbox(self) -> None:
        self.state.held += [self._inbox.popleft() for _ in range(len(self._inbox))]

    async def _listen(self, inbox: deque[str | bytes], has_room: asyncio.Event) -> None:
        params = self.params
        async with connect(
            params.url,
            additional_headers=params.headers,
            open_timeout=params.timeout_seconds,
            ping_interval=params.timeout_seconds,
            ping_timeout=params.timeout_seconds,
            close_timeout=1,
            max_size=params.max_bytes,
        ) as connection:
            for greeting in params.send:
                await connection.send(greeting)
            async for message in connection:
                inbox.append(message)
                self.context.wake()
                while len(inbox) >= _INBOX_MESSAGES:  # Not reading makes TCP hold the server back.
                    has_room.clear()
                    await has_room.wait()
