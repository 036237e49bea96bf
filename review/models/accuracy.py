"""Changes of cutoff, audits and a project's truth file."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from linkage.accuracy.audit import Stratum, read_stratum
from linkage.results import Cutoffs
from review.models.keys import unchecked_key, user_key


class CutoffChange(models.Model):
    """The cutoffs that someone set. Before the first change, a run has those it proposed."""

    run = models.ForeignKey("Run", on_delete=models.CASCADE, related_name="cutoff_changes")
    upper = models.FloatField()
    lower = models.FloatField()
    user = user_key()
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"UPPER {self.upper:.2f}, LOWER {self.lower:.2f}"


class TruthFile(models.Model):
    project = models.OneToOneField("Project", on_delete=models.CASCADE, related_name="truth_file")
    name = models.CharField(max_length=255)
    checksum = models.CharField(max_length=64)
    user = user_key()
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> str:
        return f"projects/{self.project_id}/truth/{self.checksum}.arrow"


class Moment(models.Model):
    """A run, its cutoffs and a place in the decision history: together they fix every status."""

    archive_references = {"place": "review.DecisionEvent"}

    number = models.PositiveIntegerField()
    run = models.ForeignKey("Run", on_delete=models.RESTRICT, related_name="+")
    upper = models.FloatField()
    lower = models.FloatField()
    place = models.BigIntegerField()
    user = user_key()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    @property
    def cutoffs(self) -> Cutoffs:
        return Cutoffs(upper=self.upper, lower=self.lower)


class Audit(Moment):
    """A random sample of survey records, drawn from the project as it stood at one moment."""

    project = models.ForeignKey("Project", on_delete=models.CASCADE, related_name="audits")
    seed = models.BigIntegerField()
    design = models.JSONField()
    closed = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_audit_number"),
            models.UniqueConstraint(
                fields=["project"], condition=models.Q(closed=None), name="one_open_audit"
            ),
        ]

    def __str__(self) -> str:
        return f"Audit {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("audit", args=[self.project_id, self.number])

    @property
    def strata(self) -> tuple[Stratum, ...]:
        return tuple(map(read_stratum, self.design))

    @property
    def frame_path(self) -> str:
        """A table of every survey record's stratum at the draw."""
        return f"projects/{self.project_id}/audits/{self.number}.arrow"


class AuditItem(models.Model):
    """One sampled survey record, and a clerk's blind answer to "who is this in the census?".

    `linked` was its link at the draw, and `decided_by` whoever had ruled on it. `paired` is the
    census record that the run assigned to it, with that pair's `probability`. `clerk` holds the
    item until `leased_until`, and for good once there is a verdict. Answers are never decisions,
    so no model is fitted on them. Those `passed_over` looked up its status while they held it.
    """

    class Verdict(models.TextChoices):
        MATCH = "match"
        NOBODY = "nobody"
        UNSURE = "unsure"

    audit = models.ForeignKey(Audit, on_delete=models.CASCADE, related_name="items")
    stratum = models.PositiveSmallIntegerField()
    inclusion = models.FloatField()
    survey = unchecked_key("Record")
    linked = unchecked_key("Record", null=True)
    paired = unchecked_key("Record", null=True)
    probability = models.FloatField(null=True)
    decided_by = models.CharField(max_length=150, blank=True)
    candidate_rows = models.JSONField(default=list)
    verdict = models.CharField(max_length=6, choices=Verdict, blank=True)
    found = unchecked_key("Record", null=True)
    clerk = user_key()
    passed_over = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    leased_until = models.DateTimeField(null=True)
    answered = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["audit", "verdict", "id"], name="audit_item_turn")]

    def __str__(self) -> str:
        return f"audit item {self.pk}"
