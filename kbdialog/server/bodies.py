"""What requests may hold, and what replies do. The OpenAPI document is made from these."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..data.dialogues import MAX_MESSAGE_LENGTH, MAX_REPLY_LENGTH
from ..engine.engine import MAX_ROWS
from ..engine.replies import Status

MAX_BODY_BYTES, MAX_MESSAGES, MOST_ROWS = 2**20, 500, 1000


class _Request(BaseModel):
    model_config = ConfigDict(strict=True)


class TextPart(_Request):
    type: Literal["text"]
    text: str


class Message(_Request):
    role: Literal["user", "assistant", "tool", "system", "developer"]
    content: Annotated[str, Field(max_length=MAX_REPLY_LENGTH)] | list[TextPart] | None = Field(
        None, description=f"At most {MAX_MESSAGE_LENGTH:,} characters, unless the assistant's."
    )
    state: dict[str, Any] | None = Field(
        None, description="An assistant's: its reply's `state`. Without it, messages are replayed."
    )
    tool_calls: list[dict[str, Any]] | None = None


Messages = Annotated[list[Message], Field(min_length=1, max_length=MAX_MESSAGES)]


class AnswerRequest(_Request):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"messages": "What can I ask?"}]}
    )

    messages: Messages | Annotated[str, Field(max_length=MAX_MESSAGE_LENGTH)] = Field(
        description="A conversation that ends with the user's message, or that message alone."
    )
    max_rows: int = Field(MAX_ROWS, ge=1, le=MOST_ROWS, description="For the parser.")


class CompletionRequest(_Request):
    """OpenAI's other fields are accepted, and change nothing."""

    messages: Messages
    stream: bool | None = False


class Citation(BaseModel):
    start: int = Field(description="Offsets into `text`, in Unicode code points.")
    end: int
    source: str
    table: str | None = None
    row: int | None = Field(description="Indexes `rows`.")
    column: str | None


class Result(BaseModel):
    columns: list[str]
    rows: list[list[Any]]
    total: int
    verdicts: list[bool | None] | None = Field(None, description="Of a yes or no, for each row.")


class Reply(BaseModel):
    """ECO and CMET give only the first three."""

    text: str
    rows: list[dict[str, str]]
    citations: list[Citation]
    status: Status | None = None
    result: Result | None = None
    query: dict[str, Any] | None = None
    sql: str | None = None
    confidence: float | None = None
    state: dict[str, Any] | None = None


class Completion(BaseModel):
    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[dict[str, Any]]
    kbdialog: Reply


class Column(BaseModel):
    name: str
    label: str
    type: str
    unit: str
    description: str | None


class Table(BaseModel):
    name: str
    row_name: str
    naming_columns: list[str]
    columns: list[Column]


class Tables(BaseModel):
    tables: list[Table]


class Fault(BaseModel):
    message: str
    type: str


class Error(BaseModel):
    error: Fault
