"""One of fleet.toml's [[brokers]]."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings

_File = Annotated[str, Field(min_length=1)] | None


def _host_name(host: str) -> str:
    """It goes into Mosquitto's configuration, which has no quoting."""
    if not re.fullmatch(
        r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9A-Fa-f.]*(:[0-9A-Fa-f.]*){2,7}", host, re.ASCII
    ):
        raise InputError(
            f"{host!r} is neither a host's name nor an IP address",
            remedy='Give it with no scheme or port, such as "mqtt.example.org".',
        )
    return host


class BrokerAddress(Settings):
    host: Annotated[str, AfterValidator(_host_name)] = "127.0.0.1"
    port: int = Field(default=1883, ge=1, le=65_535)
    managed: bool = False
    tls: bool = False
    ca_file: _File = None  # By default, the system's authorities.
    certificate_file: _File = None  # Ours, for a broker that asks for one.
    key_file: _File = None

    @property
    def is_loopback(self) -> bool:
        return self.host in ("127.0.0.1", "localhost")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        own = "set managed = false and run the broker yourself"
        if self.managed and not self.is_loopback:
            problem = "a managed broker listens on loopback only"
            raise InputError(problem, place="host", remedy=f'Use "127.0.0.1", or {own}.')
        if self.managed and self.tls:
            problem = "a managed broker has no certificate"
            raise InputError(problem, place="tls", remedy=f"Remove it, or {own}.")
        for key in ("ca_file", "certificate_file", "key_file"):
            if getattr(self, key) and not self.tls:
                raise InputError("it is used only with TLS", place=key, remedy="Add tls = true.")
        if self.key_file and not self.certificate_file:
            problem = "a key needs its certificate"
            raise InputError(problem, place="key_file", remedy="Add certificate_file.")
        return self
