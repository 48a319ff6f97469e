"""Why an asset can't be had."""

from foreshock_codegen.errors import ForeshockError


class StagingError(ForeshockError):
    """Concerns one asset; the others are unaffected."""


class NoSuchAssetError(StagingError):
    """The index has no such item, or the item no such asset."""


class RefusedError(StagingError):
    """The catalogue points at a place that the settings don't allow."""


class TransferError(StagingError):
    """Storage failed, or gave the wrong bytes. It may work later."""


class UnwritableError(TransferError):
    """The fault is the tier's, so another tier may take the asset."""
