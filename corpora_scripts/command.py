"""The options that the commands share."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from corpora_scripts.archives import Source


def corpus_command(publisher: str) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of `build(source, dest, **its_own_options)`."""

    def decorate(build: Callable[..., None]) -> click.Command:
        @click.command(help=build.__doc__)
        @click.argument("dest", type=click.Path(file_okay=False, path_type=Path))
        @click.option(
            "--from",
            "location",
            default=publisher,
            metavar="PLACE",
            help=f"A folder of archives, one archive, or a mirror's base URL. By default, {publisher}",
        )
        @click.option("--no-verify", is_flag=True, help="Accept archives whose SHA-256 is not the expected one.")
        def command(dest: Path, location: str, no_verify: bool, **options: Any) -> None:
            try:
                with tempfile.TemporaryDirectory() as downloads:
                    build(Source(location, Path(downloads), verify=not no_verify), dest, **options)
            except OSError as error:
                raise click.ClickException(str(error)) from error

        return command

    return decorate
