"""S3 through fsspec."""

from typing import Any

from foreshock.archive.staging.settings import Place

_METADATA_PROVIDERS = ("iam-role", "container-role")
_CONFIG = {"connect_timeout": 10, "read_timeout": 30, "retries": {"max_attempts": 1}}


def filesystem(place: Place) -> Any:
    """Credentials come from the environment or ~/.aws; from a metadata service only if asked."""
    from aiobotocore.session import AioSession  # type: ignore[import-untyped]
    from s3fs import S3FileSystem

    session = AioSession()
    if not place.instance_role:
        session.set_config_variable("defaults_mode", "legacy")  # "auto" asks it for the region
        for provider in _METADATA_PROVIDERS:
            session.get_component("credential_provider").remove(provider)
    return S3FileSystem(
        anon=place.anonymous,
        endpoint_url=place.endpoint,
        session=session,
        config_kwargs=dict(_CONFIG),
        default_block_size=8 << 20,
        use_listings_cache=False,
        skip_instance_cache=True,
    )
