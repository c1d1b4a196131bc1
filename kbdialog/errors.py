"""The one error that kbdialog raises for input it cannot use."""


class InputError(ValueError):
    """A file, table, message or setting is unusable. The message names the place and the cause."""


def check_format_version(found: object, supported: int, what: str) -> None:
    """Refuse stored data that a later release wrote, or whose version is damaged."""
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{what} has no valid format version.")
    if found > supported:
        raise InputError(
            f"{what} has format version {found}, and this kbdialog reads up to {supported}. "
            "Upgrade kbdialog."
        )
