"""Fetch, verify and read archives. Members are read into memory; no name in an archive is used as a path."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Archive:
    name: str
    sha256: str


@dataclass(frozen=True)
class Source:
    """Where archives come from: a base URL, a folder or one file. Downloads go to `downloads`."""

    location: str
    downloads: Path
    verify: bool

    def fetch(self, archive: Archive) -> Path:
        remote = self.location.lower().startswith(("http://", "https://"))
        path = self._download(archive) if remote else self._find(archive)
        if self.verify and (digest := _pooch().file_hash(str(path))) != archive.sha256:
            raise click.ClickException(
                f"{archive.name} from {self.location} has the SHA-256 {digest}, not {archive.sha256}. "
                "It is damaged or another edition; if you trust it, pass --no-verify."
            )
        return path

    def _find(self, archive: Archive) -> Path:
        path = Path(self.location)
        if path.is_dir():
            path /= archive.name
        elif path.is_file() and path.name != archive.name:
            raise click.ClickException(f"{archive.name} is needed, not {path.name}: give --from the folder that has it")
        if not path.is_file():
            raise click.ClickException(f"{path} does not exist")
        return path

    def _download(self, archive: Archive) -> Path:
        pooch, url = _pooch(), f"{self.location.rstrip('/')}/{archive.name}"
        pooch.get_logger().setLevel("WARNING")
        click.echo(f"Downloading {url}", err=True)
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        try:
            # `fetch` checks the sum, so that local and downloaded archives get the same check and message.
            return Path(pooch.retrieve(url, None, archive.name, self.downloads, downloader=downloader))
        except (OSError, ValueError) as error:
            raise click.ClickException(
                f"cannot download {url}: {error}\nIf you have the archive, give --from the folder that has it."
            ) from error


def tar_members(path: Path) -> Iterator[tuple[str, bytes]]:
    """The name and content of each regular file."""
    with _reading(path), tarfile.open(path) as tar:
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                yield member.name.removeprefix("./"), file.read()


def zip_member(path: Path, name: str) -> bytes:
    with _reading(path), zipfile.ZipFile(path) as archive:
        if name not in archive.namelist():
            raise click.ClickException(f"{path.name} has no member {name}")
        return archive.read(name)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise click.ClickException(f"cannot read the archive {path.name}: {error}") from error


def _pooch() -> Any:
    try:
        import pooch
    except ImportError:
        raise click.ClickException("this needs pooch: pip install '.[corpora]'") from None
    return pooch
