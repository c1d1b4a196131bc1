"""The `kbdialog` command. Each subcommand imports the library late, so that help is instant."""

import io
import sys

import typer

from ..errors import InputError
from . import ask, chat, describe, evaluate, serve, share, train

app = typer.Typer(
    help="Give it a table, get a small assistant that answers from that table.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(ask.ask)
app.command()(describe.describe)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(chat.chat)
app.command("app")(serve.show_page)
app.command()(serve.serve)
app.command()(share.push)
app.command()(share.export)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for a terminal that lacks a cell's letters
    try:
        app(arguments, prog_name="kbdialog")
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
