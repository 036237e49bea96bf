"""A project's rules: always link, never link, or send to a clerk."""

from dataclasses import dataclass

import numpy as np
from django.contrib.auth.models import User
from msgspec.structs import replace

from linkage.deciding.rule import decide, decided_by_rule
from linkage.errors import InputError
from linkage.spec import MOST_RULES, Rule
from review.models import Project
from review.services.runs import results
from review.services.workflow import setup


@dataclass(frozen=True)
class Listed:
    """A rule, the candidate pairs that it fires on, and those it decided in the adopted run."""

    rule: Rule
    fires_on: int | None
    decided: int | None


def add(project: Project, user: User, rule: Rule) -> None:
    spec = setup.chosen_spec(project)
    if any(str(each) == str(rule) for each in spec.rules):
        raise InputError("That rule is there already. To change it, remove it first.")
    if len(spec.rules) >= MOST_RULES:
        raise InputError(f"A spec holds at most {MOST_RULES} rules.")
    change = f"the rule “{rule}” was added"
    setup.save_spec(project, user, replace(spec, rules=(*spec.rules, rule)), change)


def remove(project: Project, user: User, wording: str) -> None:
    spec = setup.chosen_spec(project)
    kept = tuple(rule for rule in spec.rules if str(rule) != wording)
    setup.save_spec(project, user, replace(spec, rules=kept), f"the rule “{wording}” was removed")


def listed(project: Project, check: setup.Check) -> list[Listed]:
    fires_on = dict(zip(check.spec.rules, check.rule_counts, strict=False))
    decided = _decided(project)
    return [Listed(rule, fires_on.get(rule), decided.get(rule)) for rule in check.spec.rules]


def _decided(project: Project) -> dict[Rule, int]:
    run = project.adopted_run
    if run is None or not (rules := results.spec_of(run).rules):
        return {}
    pairs = results.run_table(run, "pairs")
    bits = pairs["rules"].to_numpy()[
        decided_by_rule(pairs, decide(pairs, run.cutoffs), run.cutoffs)
    ]
    return {rule: int(np.count_nonzero(bits >> number & 1)) for number, rule in enumerate(rules)}
