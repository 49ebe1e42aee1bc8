"""The `statmine` command."""

from statmine.cli._main import main

__all__ = ["main"]
