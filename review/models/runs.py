"""Runs of the engine and the pairs that they found. Only a run's cutoffs ever change."""

from django.db import models
from django.urls import reverse

from linkage.core.sides import BySide
from linkage.results import Cutoffs
from review.models.keys import unchecked_key, user_key
from review.models.records import DataFile


class Run(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        FINISHED = "finished"
        ABANDONED = "abandoned"
        DELETED = "deleted"

    project = models.ForeignKey("Project", on_delete=models.CASCADE, related_name="runs")
    number = models.PositiveIntegerField()
    user = user_key()
    job = models.OneToOneField("Job", null=True, on_delete=models.SET_NULL, related_name="run")
    census_file = models.ForeignKey("DataFile", on_delete=models.RESTRICT, related_name="+")
    survey_file = models.ForeignKey("DataFile", on_delete=models.RESTRICT, related_name="+")
    spec = models.JSONField()
    labels_used = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    report = models.JSONField(default=dict)
    upper = models.FloatField(default=0)
    lower = models.FloatField(default=0)
    created = models.DateTimeField(auto_now_add=True)
    storing_pairs = models.BooleanField(default=False)
    """Whether it is finished, but not all of its `Pair` rows are there yet."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_run_number")]

    def __str__(self) -> str:
        return f"Run {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.project_id, self.number])

    @property
    def cutoffs(self) -> Cutoffs:
        return Cutoffs(upper=self.upper, lower=self.lower)

    @property
    def files(self) -> BySide[DataFile]:
        return BySide(self.census_file, self.survey_file)

    @property
    def one_file(self) -> bool:
        """Whether it sought the duplicates within a file, which is then on both sides."""
        return self.census_file_id == self.survey_file_id

    @property
    def finished(self) -> bool:
        return self.state == self.State.FINISHED

    @property
    def folder(self) -> str:
        return f"projects/{self.project_id}/runs/{self.number}"

    @property
    def scratch_folder(self) -> str:
        return f"projects/{self.project_id}/tmp/run-{self.number}"


class Pair(models.Model):
    """A census record and a survey record that a run found worth looking at.

    The id is the run's id in the high 32 bits and, in the low ones, the pair's row in the
    run's table of pairs, which holds its levels and the parts of its weight. Foreign keys
    are neither checked nor indexed, as each would triple the time that millions of pairs take
    to load. The rows follow the run's end, so the application reads `results.pairs_holding`.
    """

    ROW_BITS = 32
    archived = False

    id = models.BigIntegerField(primary_key=True)
    run = models.ForeignKey(
        Run, on_delete=models.CASCADE, db_constraint=False, db_index=False, related_name="pairs"
    )
    census = unchecked_key("Record")
    survey = unchecked_key("Record")
    household = models.BigIntegerField()
    weight = models.FloatField()
    own_weight = models.FloatField()
    probability = models.FloatField()
    assigned = models.BooleanField()
    needs_review = models.BooleanField()

    def __str__(self) -> str:
        return f"pair {self.row} of run {self.run_id}"

    @property
    def row(self) -> int:
        return self.id - (self.run_id << self.ROW_BITS)
