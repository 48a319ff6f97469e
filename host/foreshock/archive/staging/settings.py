"""The `[gateway.staging]` table."""

from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from foreshock_codegen.files import Settings, read_toml, validate

ORIGIN = "origin"  # stands for a tier's name where an asset has no copy


def _check_place(url: str, *schemes: str) -> str:
    parts = urlsplit(url)
    if "://" in url and (parts.scheme not in schemes or not parts.hostname or parts.port == 0):
        raise ValueError(f"must be a folder, or start with {' or '.join(schemes)}:// and a name")
    if "://" in url and "@" in parts.netloc:
        raise ValueError("must not hold a password")
    return url


class Place(Settings):
    """A folder, or a prefix of URLs. The other fields concern S3."""

    url: str = Field(min_length=1, description="a folder or a URL")
    endpoint: str | None = None  # of a store other than Amazon's
    anonymous: bool = False
    instance_role: bool = False  # whether to ask the cloud's metadata service for credentials

    @field_validator("endpoint")
    @classmethod
    def _check_endpoint(cls, endpoint: str | None) -> str | None:
        if endpoint is not None and not endpoint.startswith(("http://", "https://")):
            raise ValueError("must start with http:// or https://")
        return endpoint and _check_place(endpoint, "http", "https")


class OriginSettings(Place):
    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        return _check_place(url, "http", "https", "s3")


class TierSettings(Place):
    name: str = Field(pattern=r"^[A-Za-z0-9_-]+$", description='a name such as "ssd"')
    capacity_gb: float = Field(gt=0, le=1e9, description="how many GB the copies may take")
    bandwidth_mb_s: Annotated[float, Field(ge=0.001)] | None = None  # of copying into it

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        return _check_place(url, "s3")

    @property
    def capacity(self) -> int:
        return round(self.capacity_gb * 1e9)


class StagingSettings(Settings):
    tiers: tuple[TierSettings, ...] = (TierSettings(name="fast", url="tiers/fast", capacity_gb=10),)
    origins: tuple[OriginSettings, ...] = ()
    assets: tuple[str, ...] = ()  # names or roles of the assets to stage; all, if empty

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        names = [ORIGIN, *(tier.name for tier in self.tiers)]
        if len(set(names)) < len(names):
            raise ValueError(f'each tier needs a name of its own, other than "{ORIGIN}"')
        return self


def read_settings(file: Path | None) -> tuple[StagingSettings, Path]:
    """A file's table, and the folder that its origins start from. By default, fleet.toml's."""
    path = file or Path("fleet.toml")
    gateway = read_toml(path).get("gateway", {}) if file or path.exists() else {}
    table = gateway.get("staging", {}) if isinstance(gateway, dict) else gateway
    return validate(table, StagingSettings, file=path, place="gateway.staging"), path.parent
