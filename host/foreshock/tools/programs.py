"""Programs taken from PATH, or else installed once from conda-forge into the user's cache."""

import asyncio
import fcntl
import logging
import os
import platform
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from foreshock_codegen.cache import cache_root
from foreshock_codegen.errors import ForeshockError

log = logging.getLogger(__name__)

_COMPLETE = ".complete"
_DAEMON_FOLDERS = ("/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin")


class NoBuildError(ForeshockError):
    """conda-forge has no build of the program for this kind of machine."""


@dataclass(frozen=True)
class Launcher:
    """How to start a program that is present."""

    command: tuple[str, ...]
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Program:
    name: str
    executable: str
    package: str
    version: str
    download_mb: int
    homepage: str
    launcher_in: Callable[[Path], Launcher]

    @property
    def prefix(self) -> Path:
        return cache_root() / "tools" / f"{self.package}-{self.version}"

    def find(self) -> Launcher | None:
        """The user's own copy, or else ours. Installs nothing."""
        search = os.pathsep.join([os.environ.get("PATH", os.defpath), *_DAEMON_FOLDERS])
        if own := shutil.which(self.executable, path=search):
            return Launcher((own,))
        return self.launcher_in(self.prefix) if (self.prefix / _COMPLETE).exists() else None

    def require(self) -> Launcher:
        return self.find() or self.install()

    def install(self) -> Launcher:
        """Put the pinned version into the cache, unless it is there already."""
        self.prefix.parent.mkdir(parents=True, exist_ok=True)
        with (self.prefix.parent / f"{self.package}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (self.prefix / _COMPLETE).exists():
                log.warning(
                    "Installing %s %s from conda-forge, once (about %d MB), into %s",
                    *(self.name, self.version, self.download_mb, self.prefix),
                )
                shutil.rmtree(self.prefix, ignore_errors=True)
                asyncio.run(self._download())
                (self.prefix / _COMPLETE).touch()
        return self.launcher_in(self.prefix)

    async def _download(self) -> None:
        import rattler
        from rattler.exceptions import SolverError

        remedy = f"Install it yourself ({self.homepage}) and put `{self.executable}` on PATH"
        downloads = cache_root() / "downloads"
        try:
            records = await rattler.solve(
                ["conda-forge"],
                [f"{self.package} =={self.version}"],
                gateway=rattler.Gateway(cache_dir=downloads / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(
                records, self.prefix, cache_dir=downloads / "packages", show_progress=False
            )
        except SolverError as error:
            machine = f"{platform.system()} {platform.machine()}"
            raise NoBuildError(f"{self.name} has no build for {machine}. {remedy}.") from error
        except Exception as error:  # rattler's errors share no base class
            raise ForeshockError(
                f"could not download {self.name}: {error}. Check the network, or: {remedy}."
            ) from error


def _renode_in(prefix: Path) -> Launcher:
    dotnet = prefix / "lib" / "dotnet"
    # The package's own wrapper script needs an activated conda environment.
    return Launcher(
        (str(dotnet / "dotnet"), str(prefix / "libexec" / "renode-cli" / "Renode.dll")),
        {
            "DOTNET_ROOT": str(dotnet),
            "DOTNET_CLI_TELEMETRY_OPTOUT": "true",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "true",
        },
    )


def _in_bin(executable: str) -> Callable[[Path], Launcher]:
    return lambda prefix: Launcher((str(prefix / "bin" / executable),))


RENODE = Program(
    name="Renode",
    executable="renode",
    package="renode-cli",
    version="1.16.1",
    download_mb=300,
    homepage="https://renode.io",
    launcher_in=_renode_in,
)
MOSQUITTO = Program(
    name="Mosquitto",
    executable="mosquitto",
    package="mosquitto",
    version="2.0.20",
    download_mb=15,
    homepage="https://mosquitto.org/download",
    launcher_in=lambda prefix: Launcher((str(prefix / "sbin" / "mosquitto"),)),
)
LUA = Program(
    name="Lua",
    executable="lua",
    package="lua",
    version="5.4.8",
    download_mb=2,
    homepage="https://www.lua.org",
    launcher_in=_in_bin("lua"),
)
NODE = Program(
    name="Node.js",
    executable="node",
    package="nodejs",
    version="26.10.0",
    download_mb=50,
    homepage="https://nodejs.org",
    launcher_in=_in_bin("node"),
)
JAVA = Program(
    name="Java",
    # A runtime alone has `java` too, but can't compile the generated source.
    executable="javac",
    package="openjdk",
    version="25.0.2",
    download_mb=170,
    homepage="https://openjdk.org",
    launcher_in=lambda prefix: Launcher((str(prefix / "lib" / "jvm" / "bin" / "javac"),)),
)
MICROPYTHON = Program(
    name="MicroPython",
    executable="micropython",
    package="micropython",
    version="1.28.0",
    download_mb=2,
    homepage="https://micropython.org",
    launcher_in=_in_bin("micropython"),
)
