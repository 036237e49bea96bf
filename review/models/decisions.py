"""What people decided. Decisions belong to a project's records, never to a run."""

from django.db import models

from review.models.keys import unchecked_key, user_key


class Kind(models.IntegerChoices):
    """What a decision is about. A record, or a pair, has one decision of each kind at a time."""

    PAIR = 1
    OUTCOME = 2
    SEEN = 3
    NOTE = 4
    FIRST_NAME_CODE = 5
    LAST_NAME_CODE = 6
    STANDING = 7
    MOVER_STATUS = 8


PAIR_KINDS = (Kind.PAIR, Kind.FIRST_NAME_CODE, Kind.LAST_NAME_CODE)


class Label(models.IntegerChoices):
    """The answer. TEXT lies in `text`: a note, a name code, a mover status, an own outcome."""

    WITHDRAWN = 0, "withdrawn"
    MATCH = 1, "match"
    NONMATCH = 2, "non-match"
    UNSURE = 3, "unsure"
    REOPENED = 4, "reopened"
    NO_MATCH = 5, "no match after search"
    DUPLICATE = 6, "duplicate"
    OUT_OF_SCOPE = 7, "out of scope"
    FOLLOW_UP = 8, "awaiting field follow-up"
    UNRESOLVED = 9, "unresolved"
    SEEN = 10, "seen with the household"
    TEXT = 11, "text"
    DISTINCT = 12, "not a duplicate"
    STANDS = 13, "stands for the person"
    CONFIRMED = 14, "confirmed in the field"

    @property
    def code(self) -> str:
        """The label as it is written in files and requests."""
        return self.name.lower()


PAIR_LABELS = (Label.MATCH, Label.NONMATCH, Label.UNSURE)
NOT_PEOPLE = (Label.DUPLICATE, Label.OUT_OF_SCOPE)
"""Outcomes that take a record out of the count."""
CLOSING_OUTCOMES = (Label.NO_MATCH, Label.CONFIRMED, *NOT_PEOPLE)
"""Outcomes which say that the record has no link. The others only set it aside."""
OUTCOMES = (*CLOSING_OUTCOMES, Label.FOLLOW_UP, Label.UNRESOLVED)
_LINK = models.Q(label=Label.MATCH, one_file=False)


class Action(models.Model):
    """One keystroke's worth of events, saved and undone together.

    The browser chooses `token`, so that a save sent twice counts once. `household` is the case
    that was on screen. A blind action is a second reviewer's, and changes no status. An import
    has the `file_name` that it came from.
    """

    class Cause(models.TextChoices):
        REVIEW = "review"
        FINISH = "finish"
        UNDO = "undo"
        IMPORT = "import"
        TAKE_BACK = "take_back", "Import taken back"
        VOID = "void", "Work voided"
        CHANGE = "change", "Values changed"
        KEEP = "keep", "Kept against a new run"

    project = models.ForeignKey("Project", on_delete=models.CASCADE, related_name="actions")
    user = user_key()
    token = models.CharField(max_length=64)
    cause = models.CharField(max_length=10, choices=Cause)
    household = models.BigIntegerField(null=True)
    blind = models.BooleanField(default=False)
    seconds = models.FloatField(default=0)
    file_name = models.CharField(max_length=255, blank=True, default="")
    undone = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "token"], name="one_token")]
        indexes = [
            models.Index(fields=["project", "user", "id"], name="action_user"),
            models.Index(fields=["project", "household"], name="action_household"),
        ]

    def __str__(self) -> str:
        return f"{self.cause} action {self.pk}"


class DecisionEvent(models.Model):
    """One line of the append-only history. Its id is its place in that history.

    For a pair, `record` is the survey record and `other` the census record; for a duplicate,
    `other` is the primary. `clerk` is whose decision it is, which after an undo may not be who
    acted, and `restores` is then the event that first made it. The digests are of the values
    that the clerk saw, and `run` is the run that was adopted. A `ruling` is a manager's
    decision that only a manager may change.
    """

    project = models.ForeignKey("Project", on_delete=models.CASCADE, db_index=False)
    action = models.ForeignKey(Action, on_delete=models.CASCADE, related_name="events")
    kind = models.PositiveSmallIntegerField(choices=Kind)
    record = unchecked_key("Record", db_index=True)
    other = unchecked_key("Record", null=True, db_index=True)
    label = models.PositiveSmallIntegerField(choices=Label)
    text = models.TextField(blank=True)
    clerk = user_key(db_index=False)
    ruling = models.BooleanField(default=False)
    household = models.BigIntegerField(null=True)
    run = models.ForeignKey(
        "Run", null=True, on_delete=models.SET_NULL, db_index=False, related_name="+"
    )
    record_digest = models.BigIntegerField()
    other_digest = models.BigIntegerField(null=True)
    replaces = unchecked_key("self", null=True)
    restores = unchecked_key("self", null=True)

    class Meta:
        indexes = [models.Index(fields=["project", "id"], name="event_place")]

    def __str__(self) -> str:
        return self.text if self.label == Label.TEXT else str(Label(self.label).label)


class Decision(models.Model):
    """The decisions in force. Its indexes are what makes a second link to a record impossible.

    Only in a project of `one_file` can a record match several others.
    """

    event = models.OneToOneField(
        DecisionEvent, primary_key=True, on_delete=models.CASCADE, related_name="decision"
    )
    project = models.ForeignKey("Project", on_delete=models.CASCADE, related_name="decisions")
    kind = models.PositiveSmallIntegerField(choices=Kind)
    record = unchecked_key("Record")
    other = unchecked_key("Record", null=True)
    label = models.PositiveSmallIntegerField(choices=Label)
    one_file = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["record"], condition=_LINK, name="one_survey_link"),
            models.UniqueConstraint(fields=["other"], condition=_LINK, name="one_census_link"),
            models.UniqueConstraint(
                fields=["record", "other", "kind"],
                condition=models.Q(kind__in=PAIR_KINDS),
                name="one_pair_decision",
            ),
            models.UniqueConstraint(
                fields=["record", "kind"],
                condition=~models.Q(kind__in=PAIR_KINDS),
                name="one_record_decision",
            ),
        ]

    def __str__(self) -> str:
        return f"decision {self.pk}"
