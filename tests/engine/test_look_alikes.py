"""Twins, juniors and namesakes stay apart, in files that give EM little else to learn from."""

import random
from datetime import date, timedelta

import pandas as pd
import pytest

import linkage


def invented(size, seed=0):
    """People who live alone. `who` is the truth."""
    draw = random.Random(seed)

    def word():
        return "".join(draw.choice("bdfgklmnprstvz") + draw.choice("aeiou") for _ in range(3))

    first, last = ([word() for _ in range(count)] for count in (200, 400))
    return pd.DataFrame(
        {
            "who": f"{seed}-{number}",
            "first_name": draw.choice(first),
            "last_name": draw.choice(last),
            "date_of_birth": str(date(1940, 1, 1) + timedelta(draw.randrange(15_000))),
            "address": f"{draw.randrange(1, 200)} {word()} Road",
            "postcode": str(draw.randrange(10_000, 99_999)),
        }
        for number in range(size)
    )


def with_look_alikes(people, count):
    others = invented(count, seed=1)
    twins, juniors, strangers = (
        people[n * count : (n + 1) * count].reset_index(drop=True) for n in range(3)
    )
    born = [f"{int(day[:4]) + 27}-02-17" for day in juniors.date_of_birth]
    kinds = [
        twins.assign(first_name=others.first_name),
        juniors.assign(date_of_birth=born),
        others.assign(date_of_birth=strangers.date_of_birth),
    ]
    kinds = [kind.assign(who=kind.who + "x") for kind in kinds]
    return pd.concat([people, *kinds], ignore_index=True)


def numbered(file):
    return file.drop(columns="who").assign(id=[f"R{n}" for n in range(len(file))])


def found_in(file):
    result = linkage.dedupe(numbered(file), details=False)
    found = linkage.people(result)
    return file.assign(person=found.standing), found.doubtful


@pytest.mark.parametrize(("size", "alike", "copies"), [(150, 3, 15), (1500, 30, 150)])
def test_look_alikes_are_not_merged_where_copies_are_few(size, alike, copies):
    people = invented(size)
    file, _ = found_in(pd.concat([with_look_alikes(people, alike), people[-copies:]]))
    assert (file.groupby("person").who.nunique() == 1).all()
    assert (file.groupby("who").person.nunique() == 1).all()


def test_look_alikes_are_not_merged_where_each_has_several_rows():
    file, _ = found_in(pd.concat([with_look_alikes(invented(400), 8)] * 3))
    assert (file.groupby("person").who.nunique() == 1).all()
    assert file.person.nunique() == file.who.nunique()


@pytest.mark.parametrize("rows", [2, 8])
def test_equal_rows_are_one_person(rows):
    file, _ = found_in(pd.concat([invented(1)] * rows))
    assert file.person.nunique() == 1


def test_a_link_tells_a_few_namesakes_apart():
    people = invented(600)
    namesakes = people[:3].assign(address="9 Far Lane", postcode="10101")
    file = numbered(pd.concat([people, namesakes]))
    assert not linkage.link(file, file, details=False).census["copies"].to_numpy().any()


def test_a_pair_that_a_rule_sends_to_review_shows_its_weight():
    people = invented(300)
    rule = '{"then": "review", "census": "postcode", "is": "same", "survey": "postcode"}'
    spec = linkage.Spec.from_json(f'{{"rules": [{rule}]}}')
    result = linkage.dedupe(numbered(pd.concat([people, people[:40]])), spec=spec, details=False)
    found = linkage.people(result)
    assert len(set(found.standing)) == 340
    assert (result.pairs["weight"].to_numpy()[found.doubtful] > 0).sum() == 40


def test_a_slip_in_a_tiny_file_is_not_passed_over():
    people = invented(2)
    slipped = people[:1].assign(last_name=people.last_name[0][:-1])
    file, doubtful = found_in(pd.concat([people, slipped]))
    assert file.person.nunique() - len(doubtful) == 2
