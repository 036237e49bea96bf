"""Projects, the people in them and their activity log."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from linkage.core.sides import SIDES, Side
from review.models.keys import user_key


class Project(models.Model):
    """A census and a survey to link or, with `one_file`, a file in which to find duplicates.

    That file is stored as the census, and takes both sides of every spec and run.
    """

    name = models.CharField(max_length=100)
    one_file = models.BooleanField(default=False)
    spec = models.JSONField(default=dict, blank=True)
    adopted_run = models.OneToOneField(
        "Run", null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    clerks_set_cutoffs = models.BooleanField(default=True)
    hide_weights = models.BooleanField(default=False)
    second_review_share = models.FloatField(default=0)
    outcome_codes = models.JSONField(default=list, blank=True)
    coverage = models.JSONField(default=dict, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.pk])

    def lock(self) -> "Project":
        """Make other writers wait until this transaction ends. Returns the project as it is now."""
        return Project.objects.select_for_update(no_key=True).get(pk=self.pk)

    @property
    def sides(self) -> tuple[Side, ...]:
        """The sides that have a file of their own."""
        return SIDES[:1] if self.one_file else SIDES

    @property
    def seeks_in_movers(self) -> bool:
        """Whether the saved procedure for movers needs in-movers to be matched."""
        return self.coverage.get("procedure") == "B"

    @property
    def folder(self) -> str:
        """Where all of the project's files are in storage, so that deleting it finds them."""
        return f"projects/{self.pk}"


class Member(models.Model):
    class Role(models.TextChoices):
        CLERK = "clerk"
        MANAGER = "manager"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="members")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="memberships"
    )
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.role} of project {self.project_id}"

    @property
    def is_manager(self) -> bool:
        return self.role == self.Role.MANAGER

    @property
    def sees_weights(self) -> bool:
        return self.is_manager or not self.project.hide_weights

    @property
    def sets_cutoffs(self) -> bool:
        """Whether the member may set cutoffs. That page shows weights, so it needs those too."""
        return self.is_manager or (self.project.clerks_set_cutoffs and self.sees_weights)


class Event(models.Model):
    """One line of a project's activity log. A deleted project leaves one line, with no project."""

    project = models.ForeignKey(Project, null=True, on_delete=models.CASCADE, related_name="events")
    user = user_key()
    kind = models.CharField(max_length=40)
    data = models.JSONField(default=dict)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.kind.replace("_", " ").capitalize()

    @property
    def details(self) -> list[tuple[str, object]]:
        return list(self.data.items())


class Invitation(models.Model):
    """A one-time link. Only a hash of its secret is kept, so a copy of the database opens none."""

    class Purpose(models.TextChoices):
        FIRST_ACCOUNT = "first"
        JOIN = "join"
        RESET = "reset"

    archived = False

    digest = models.CharField(max_length=64, unique=True)
    purpose = models.CharField(max_length=10, choices=Purpose)
    issuer = models.ForeignKey(
        Member, null=True, on_delete=models.CASCADE, related_name="invitations"
    )
    role = models.CharField(max_length=10, choices=Member.Role, blank=True)
    label = models.CharField(max_length=100, blank=True)
    account = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.CASCADE, related_name="+"
    )
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.purpose} link {self.pk}"


class Identity(models.Model):
    """Who an account's owner is at an OpenID provider. Names and addresses play no part."""

    archived = False

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="identities"
    )
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)

    class Meta:
        verbose_name_plural = "identities"
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_identity")]

    def __str__(self) -> str:
        return f"identity of account {self.user_id}"
