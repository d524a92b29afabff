"""Writing results to standard output."""

import sys

import click


def show(text: str) -> None:
    """Always as UTF-8: tables hold ± and †, whatever the locale can encode."""
    sys.stdout.flush()
    click.echo(text.encode(), nl=False)
