"""The choices behind a coverage estimate, as a form."""

import re
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from django import forms
from django.http import QueryDict
from django.utils.text import capfirst

from linkage.core.sides import SIDES
from linkage.coverage.categories import called
from linkage.coverage.choices import AGE_BANDS, CoverageChoices
from linkage.coverage.strata import FEWEST
from linkage.deciding.answers import OUTCOMES
from linkage.spec import Role
from review.services.coverage import studies
from review.services.exports.snapshots import Snapshot
from review.services.runs import results

AUTOMATIC = "(automatic)"
"""Stands for None where a blank means no column."""
PROCEDURES = {
    "": "The best that the data allow",
    "A": "A: match out-movers",
    "B": "B: match in-movers where they lived",
    "C": "C: match out-movers, count in-movers",
}
COUNTS = {
    "": "Settled from the weights",
    "file": "The census file is the whole count",
    "clusters": "Weight up the sampled clusters",
}


class ChoicesForm(forms.Form):
    """Bound to the snapshot's own choices, unless `data` has others to try."""

    by = forms.MultipleChoiceField(
        label="Strata",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Groups that the census misses at different rates. Each gets its own estimate; "
        f"those with under {FEWEST} survey records are pooled.",
    )
    procedure = forms.ChoiceField(label="Movers", required=False, choices=PROCEDURES)
    weight = forms.ChoiceField(
        label="Survey weights",
        required=False,
        help_text="One over each record's chance of being sampled.",
    )
    removed = forms.MultipleChoiceField(
        label="Outcomes that take a record out of the count",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Duplicates and records out of scope always go. The others are unresolved.",
    )
    age_bands = forms.RegexField(
        r"^\d{1,2}([ ,]+\d{1,2})*$",
        label="Age bands begin at",
        required=False,
        error_messages={"invalid": "Give ages under 100, as in 0, 15, 30, 65."},
    )
    design_strata = forms.ChoiceField(
        label="Design strata",
        required=False,
        help_text="The groups within which clusters were drawn, for the standard errors.",
    )
    cluster_weight = forms.ChoiceField(
        label="Cluster weights",
        required=False,
        help_text="Needed if the survey took only some households in each cluster.",
    )
    census_count = forms.ChoiceField(label="Census count", required=False, choices=COUNTS)
    FURTHER = ("age_bands", "design_strata", "cluster_weight", "census_count")

    def __init__(self, data: QueryDict, source: Snapshot) -> None:
        self.saved, categories = source.choices, studies.categories(source.run)
        weight = results.report_of(source.run).spec.column(Role.WEIGHT, "survey")
        own = msgspec.structs.asdict(self.saved) | {
            "by": [each.name if (each := called(categories, n)) else n for n in self.saved.by],
            "age_bands": ", ".join(map(str, self.saved.age_bands)),
        }
        own |= {name: AUTOMATIC for name in ("weight", "design_strata") if own[name] is None}
        if data.keys() & self.base_fields.keys():
            lists = {name: data.getlist(name) for name in ("by", "removed")}
            own |= data.dict() | lists
        super().__init__(own)
        columns = [(name, name) for name in source.run.survey_file.columns]
        choices = {
            "by": [(n, capfirst(n.replace("_", " "))) for n, c in categories.items() if c.shared],
            "weight": [(AUTOMATIC, f"As set up: {weight or 'none'}"), ("", "No weights"), *columns],
            "design_strata": [(AUTOMATIC, "Any column headed “stratum”"), ("", "None"), *columns],
            "cluster_weight": [("", "Each cluster's mean survey weight"), *columns],
            "removed": [(code, code) for code in _own_outcomes(source)],
        }
        for name, options in choices.items():
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = options
            if not options:
                del self.fields[name]

    @property
    def changes(self) -> dict[str, Any]:
        """The valid form's choices, which are all but the totals."""
        data = {name: None if v == AUTOMATIC else v for name, v in self.cleaned_data.items()}
        return data | {
            **{name: tuple(data.get(name) or ()) for name in ("by", "removed")},
            **{name: data[name] or None for name in ("procedure", "census_count")},
            "age_bands": tuple(map(int, re.findall(r"\d+", data["age_bands"] or ""))) or AGE_BANDS,
        }

    @property
    def choices(self) -> CoverageChoices:
        return msgspec.structs.replace(self.saved, **self.changes)


def _own_outcomes(source: Snapshot) -> list[str]:
    """The project's own outcomes, and any that its records had under an earlier name."""
    codes = [*source.choices.removed, *([] if source.release else source.project.outcome_codes)]
    for side in SIDES:
        codes += pc.unique(
            source.both_records[side][f"outcome_{side}"].cast(pa.string())
        ).to_pylist()
    return sorted(set(codes) - {"", "reopened", *OUTCOMES})
