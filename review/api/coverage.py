"""The saved choices for coverage estimates. The tables themselves are exports."""

from typing import Annotated, Literal

import msgspec
from ninja import Field, Path, Router

from linkage.coverage.choices import AGE_BANDS, CoverageChoices, Procedure
from linkage.coverage.totals import MOST_ROWS
from linkage.errors import InputError
from review.api.access import MANAGERS
from review.api.errors import answers
from review.api.schemas import Given, Text
from review.services.coverage import choices
from review.views.access import Request

router = Router(auth=MANAGERS, tags=["Results"])


class CensusTotals(Given):
    """The census's own counts. Each row has a value for each column."""

    name: Text
    columns: list[Text]
    rows: list[list[Text]] = Field(max_length=MOST_ROWS)
    counts: list[Annotated[float, Field(allow_inf_nan=False)]]


class Choices(Given):
    """Null leaves a choice to the data, and an empty name means no column."""

    by: list[Text] = []
    age_bands: list[int] = list(AGE_BANDS)
    procedure: Procedure | None = None
    weight: Text | None = None
    cluster_weight: Text = ""
    design_strata: Text | None = None
    census_count: Literal["file", "clusters"] | None = None
    totals: CensusTotals | None = None
    removed: list[Text] = []


@router.get("/coverage", response=answers(Choices))
def read_coverage_choices(request: Request, project_id: Path[int]) -> Choices:
    return Choices(**msgspec.to_builtins(choices.saved(request.member.project)))


@router.put("/coverage", response=answers(Choices))
def set_coverage_choices(request: Request, project_id: Path[int], body: Choices) -> Choices:
    """Replace all the choices. An export says so if they do not fit the run."""
    try:
        chosen = msgspec.convert(body.model_dump(), CoverageChoices)
    except msgspec.ValidationError as error:
        raise InputError(f"These choices cannot be used: {error}.") from error
    choices.change(request.member.project, request.user, **msgspec.structs.asdict(chosen))
    return body
