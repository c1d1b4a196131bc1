"""API keys, and the rows that each may see."""

import os
import tomllib
from collections.abc import Iterable
from hashlib import sha256
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NamedTuple

from ..engine.scope import Scope, scope_key
from ..errors import InputError

KEY_VARIABLE = "KBDIALOG_API_KEY"
SHORTEST_KEY = 16


class Key(NamedTuple):
    secret: str
    scope: Scope = None


class Keys:
    def __init__(self, keys: Iterable[Key] = ()) -> None:
        # Looked up by digest, so that timing says nothing about a secret.
        self._by_digest = {_digest(key.secret): key for key in keys}

    def __bool__(self) -> bool:
        return bool(self._by_digest)

    def find(self, secret: str) -> Key | None:
        return self._by_digest.get(_digest(secret))

    def scopes(self) -> list[Scope]:
        return [key.scope for key in self._by_digest.values()]


def _digest(secret: str) -> bytes:
    return sha256(secret.encode()).digest()


def load_keys(path: Path | None) -> Keys:
    """From the file and the environment. No error repeats a key."""
    entries = _entries(path) if path else {}
    if KEY_VARIABLE in os.environ:
        entries[KEY_VARIABLE] = {"key": os.environ[KEY_VARIABLE]}
    keys: dict[str, Key] = {}
    for place, entry in entries.items():
        try:
            if (key := _key(entry)).secret in keys:
                raise InputError("The same key is given twice.")
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        keys[key.secret] = key
    return Keys(keys.values())


def _entries(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as TOML: {error}") from error
    if set(content) != {"keys"} or not (isinstance(content["keys"], list) and content["keys"]):
        raise InputError(f"{path} must hold one or more [[keys]], and nothing else.")
    return {f"{path}, key {number}": entry for number, entry in enumerate(content["keys"], 1)}


def _key(entry: Any) -> Key:
    """A misspelt `scope` must not leave a key that sees everything."""
    if not isinstance(entry, dict) or not set(entry) <= {"key", "scope"}:
        raise InputError("It takes only `key` and `scope`.")
    secret = entry.get("key")
    is_plain = isinstance(secret, str) and all("!" <= letter <= "~" for letter in secret)
    if not is_plain or len(entry["key"]) < SHORTEST_KEY:
        raise InputError(f"A key has at least {SHORTEST_KEY} ASCII characters, and no spaces.")
    scope_key(entry.get("scope"))
    return Key(entry["key"], entry.get("scope"))


def check_host(host: str, keys: Keys) -> None:
    try:
        is_local = host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        is_local = False
    if not (is_local or keys):
        raise InputError(
            f"Listening on {host!r} needs an API key. Set {KEY_VARIABLE}, or give --keys."
        )
