"""What the native API takes and gives. The descriptions here become its OpenAPI docs."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from comity.server import limits
from comity.server.storage.decisions import Outcome, Source

Text = Annotated[str, Field(max_length=limits.COMMENT_CHARS, examples=["you are an idiot"])]
FilledText = Annotated[Text, Field(min_length=1)]
Id = Annotated[
    str, Field(min_length=1, max_length=limits.ID_CHARS, description="Your site's id for it.")
]
VersionNumber = Annotated[int, Field(description="The community's model; 0 is the built-in one.")]


class _Input(BaseModel):
    # A misspelt do_not_store must not be passed over.
    model_config = ConfigDict(extra="forbid", strict=True, protected_namespaces=())


class Comment(_Input):
    text: Text
    id: Id | None = None


class _Options(_Input):
    do_not_store: bool = Field(False, description="Keep the text out of the review queue.")
    spans: bool = Field(True, description="Find the offending stretches. False is quicker.")


class ScoreOne(_Options, Comment):
    pass


class ScoreMany(_Options):
    comments: list[Comment] = Field(max_length=limits.BATCH_COMMENTS)


class Which(_Input):
    """A comment, named by its id, its text or both."""

    model_config = ConfigDict(
        json_schema_extra={
            "anyOf": [
                {"required": [name], "properties": {name: {"type": "string"}}}
                for name in ("id", "text")
            ]
        }
    )

    id: Id | None = None
    text: FilledText | None = None

    @model_validator(mode="after")
    def _named(self) -> Self:
        if self.id is None and self.text is None:
            raise PydanticCustomError("unnamed", "Give the comment's id, its text or both")
        return self


class Feedback(Which):
    """`text` may be left out if the latest text with this `id` is queued or decided."""

    decision: Outcome
    teach: bool = Field(True, description="False for spam, and all else that isn't about abuse.")
    moderator: str | None = Field(
        None, max_length=limits.ID_CHARS, description="Who decided; by default the key's name."
    )


class Span(BaseModel):
    """`text[start:end]` offends. Offsets count Unicode code points."""

    start: int
    end: int
    score: float


class Verdict(BaseModel):
    id: str | None
    score: float | None = Field(description="The probability of abuse; null if not supported.")
    flagged: bool
    supported: bool = Field(description="False for a language that the model can't read.")
    language: str
    attributes: dict[str, float]
    spans: list[Span]
    queued: bool = Field(description="Whether it goes to the review queue, unless already decided.")


class _Scored(BaseModel):
    model_config = ConfigDict(protected_namespaces=())

    model_version: VersionNumber
    threshold: float


class OneVerdict(_Scored, Verdict):
    pass


class ManyVerdicts(_Scored):
    results: list[Verdict]


class Decided(BaseModel):
    id: str | None
    decision: Outcome | None = Field(description="Null once a decision has been undone.")
    teach: bool
    decided_by: str
    decided_at: datetime
    source: Source


class Decisions(BaseModel):
    decisions: list[Decided]
    cursor: int = Field(description="Send this as `after` to get only what is newer.")
    more: bool


class Deleted(BaseModel):
    deleted: int


class Version(BaseModel):
    number: int
    created_at: datetime
    decisions: int
    agreement: float = Field(description="With decisions that were left out of the fit.")
    built_in_agreement: float = Field(description="With the same decisions.")


class ModelStatus(_Scored):
    versions: list[Version]
    decisions: dict[Literal["approved", "rejected", "untaught"], int]
    learning: bool = Field(description="Whether a fit is due or under way.")
    note: str | None = Field(description="What came of the last fit.")


class ErrorDetail(BaseModel):
    code: int
    message: str


class Error(BaseModel):
    error: ErrorDetail
