"""What the owner of a table can say about it. Anything left out is guessed."""

import os
import tomllib
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
)

from ..errors import InputError, check_format_version

FORMAT_VERSION = 1
TextType = Literal["name", "identifier", "category", "tags", "text"]
ValueType = Literal["boolean", "number", "date", "datetime", "time", "duration"]
ColumnType = TextType | ValueType
VALUE_TYPES = get_args(ValueType)
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    def over(self, guesses: Self) -> Self:
        """These settings, with `guesses` for those that are left out."""
        return guesses.model_copy(update={name: getattr(self, name) for name in self.given()})


class ColumnSettings(_Section):
    type: Literal[TextType, ValueType] | None = None
    unit: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["DMY", "MDY", "YMD"] | None = None
    clock: Literal["m:ss", "h:mm"] | None = None
    hidden: bool | None = None
    references: str | Literal[False] | None = None  # "table.column", or False for none
    label: Name | None = None  # what replies call it
    other_names: list[Name] = []
    description: Sentence | None = None
    aliases: dict[Name, Sentence | list[Sentence]] = {}  # what users say, and the values meant

    def aliased(self) -> dict[str, list[str]]:
        return {said: [v] if isinstance(v, str) else v for said, v in self.aliases.items()}


class TableSettings(_Section):
    hidden: bool | None = None
    shared: bool | None = None
    encoding: str | None = None
    separator: str | None = Field(
        default=None, max_length=1, pattern=r'^[^"\r\n]?$'
    )  # "" for one column
    header_row: int | None = Field(default=None, ge=0)  # 0 for none
    keep_rows: list[int] = []
    skip_rows: list[int] = []
    naming_columns: list[str] | None = None
    row_name: Name | None = None
    row_name_plural: Name | None = None
    other_names: list[Name] = []
    list_columns: list[str] = []
    columns: dict[str, ColumnSettings] = {}

    def column(self, name: str) -> ColumnSettings:
        return self.columns.get(name) or ColumnSettings()

    def with_guesses(self, guesses: Mapping[str, ColumnSettings]) -> Self:
        """A file's own knowledge of its columns fills in what the owner has not said."""
        merged = {name: self.column(name).over(guess) for name, guess in guesses.items()}
        return self.model_copy(update={"columns": self.columns | merged})


class Settings(_Section):
    format_version: int = FORMAT_VERSION
    encoding: str | None = None
    only: list[str] | None = None  # a database's tables and views
    refresh_seconds: float = Field(default=5, ge=0)
    timeout_seconds: float = Field(default=10, gt=0, le=86_400)
    row_limit: int = Field(default=10_000, ge=1)
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    greeting: Sentence | None = None
    templates: dict[str, Sentence] = {}
    tables: dict[str, TableSettings] = {}

    @field_validator("format_version", mode="before")
    @classmethod
    def _check_version(cls, version: Any) -> Any:
        check_format_version(version, FORMAT_VERSION, "The file")
        return version

    def table(self, name: str) -> TableSettings:
        return (self.tables.get(name) or TableSettings()).over(
            TableSettings(encoding=self.encoding)
        )


SettingsSource = Settings | Mapping[str, Any] | str | os.PathLike[str] | None
_KEYS = [*Settings.model_fields, *TableSettings.model_fields, *ColumnSettings.model_fields]


def load_settings(source: SettingsSource) -> Settings:
    """From a TOML file, or a dict of the same shape."""
    if source is None or isinstance(source, Settings):
        return source or Settings()
    where = "The settings" if isinstance(source, Mapping) else str(source)
    try:
        if not isinstance(source, Mapping):
            source = tomllib.loads(Path(source).read_text(encoding="utf-8-sig"))
        return Settings.model_validate(dict(source))
    except ValidationError as error:
        raise InputError(f"{where}: {_explain(error.errors()[0])}") from error
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {where} as TOML: {error}") from error


def check_names(names: Iterable[str], known: Collection[str], key: str, kind: str) -> None:
    """`key` is the setting that holds `names`, each of which must be a `kind`."""
    for name in names:
        if name not in known:
            hint = _suggest(name, known) or f" There are: {', '.join(list(known)[:30])}."
            raise InputError(f"The setting `{key}` names {name!r}, which is no {kind}.{hint}")


def _explain(fault: Mapping[str, Any]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        others = [known for known in _KEYS if known != fault["loc"][-1]]
        return f"`{key}` is not a setting.{_suggest(str(fault['loc'][-1]), others)}"
    return f"`{key}` is wrong. {fault['msg'].removeprefix('Value error, ').rstrip('.')}."


def _suggest(word: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {near!r}?" for near in get_close_matches(word, known, 1))
