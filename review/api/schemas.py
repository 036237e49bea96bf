"""The shapes of JSON that several parts of the API share."""

from typing import Annotated

from ninja import Field, Schema
from pydantic import ConfigDict, StringConstraints

from review.models import Job

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=100, pattern=r"^[^\x00-\x1f]+$")
]
Text = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00]*$")]


class Given(Schema):
    """What a script sends. A misspelt key is an error, or it would be ignored in silence."""

    model_config = ConfigDict(extra="forbid")


class JobOut(Schema):
    """Work on a worker. Ask again until it is no longer `active`; `error` says why it failed."""

    id: int
    kind: str
    state: Job.State
    active: bool
    label: str
    progress: float
    error: str


class Acceptance(Given):
    job: int = Field(description="The job of the preview that you have seen.")


class CountsOut(Schema):
    links: int
    possible: int
    census_unlinked: int
    survey_unlinked: int
