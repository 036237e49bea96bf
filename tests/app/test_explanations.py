"""The words in which a pair's weight is explained."""

import pandas as pd

import linkage
from review.services.runs import results


def test_an_agreement_through_a_birth_name_says_so():
    people = pd.DataFrame(
        {
            "first_name": ["Anna", "Maria", "Joan"],
            "last_name": ["Ruiz", "Adams", "Bell"],
            "birth_date": ["1950-12-25", "1984-03-14", "2001-07-19"],
        }
    )
    married = people.assign(last_name=["Ruiz", "Young", "Bell"], birth_name=["", "Adams", "Bell"])
    result = linkage.link(people, married)
    said = {
        pair["survey_row"]: part.level.label
        for row, pair in enumerate(result.pairs.to_pylist())
        for part in results.explain(result.report, result.pairs, row)
        if pair["assigned"] and part.term.name == "last_name"
    }
    assert said == {0: "the same", 1: "the same, by another name", 2: "the same"}
