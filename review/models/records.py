"""A project's two files, their versions and the people in them."""

import uuid
from collections.abc import Sequence

import msgspec
from django.db import models

from linkage.reading import ReadOptions
from review.models.indexes import RangeIndex
from review.models.keys import unchecked_key, user_key


class Side(models.TextChoices):
    CENSUS = "census"
    SURVEY = "survey"


class Mode(models.TextChoices):
    REPLACE = "replace"
    APPEND = "append"


class UploadMode(models.TextChoices):
    REPLACE = "replace"
    APPEND = "append"
    HOUSEHOLDS = "households"


def pack_columns(names: Sequence[str]) -> str:
    """The columns of an id as one text, which for a single column is its name."""
    return Record.SEPARATOR.join(names)


def unpack_columns(packed: str) -> tuple[str, ...]:
    return tuple(packed.split(Record.SEPARATOR)) if packed else ()


class DataFile(models.Model):
    """One version of the census or the survey. It never changes; a correction is a new version.

    `name` and `checksum` (SHA-256) are those of the upload that made this version, and
    `rows` counts all its records, those of earlier uploads that it was appended to included.
    `id_column` holds the id's columns, packed. If it is empty, row numbers serve as ids.
    """

    project = models.ForeignKey("Project", on_delete=models.CASCADE, related_name="files")
    side = models.CharField(max_length=6, choices=Side)
    version = models.PositiveIntegerField()
    mode = models.CharField(max_length=7, choices=Mode, default=Mode.REPLACE)
    name = models.CharField(max_length=255)
    checksum = models.CharField(max_length=64)
    columns = models.JSONField()
    id_column = models.TextField(blank=True)
    options = models.JSONField(default=dict)
    notes = models.JSONField(default=list)
    changes = models.JSONField(default=dict)
    rows = models.PositiveBigIntegerField()
    token = models.UUIDField(default=uuid.uuid4)
    user = user_key()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "side", "version"], name="one_file_version")
        ]

    def __str__(self) -> str:
        return f"{self.side} file, version {self.version}"

    @property
    def id_columns(self) -> tuple[str, ...]:
        return unpack_columns(self.id_column)

    @property
    def folder(self) -> str:
        return f"projects/{self.project_id}/files/{self.token.hex}"


class Record(models.Model):
    """One person in one file. The id outlasts versions, so decisions survive a correction.

    `packed` holds the latest values as typed, in the order of `file.columns`. `digest` changes
    when they do. A record that a later version leaves out stays, as not `present`. Foreign keys
    are not checked, so that a million records load in seconds.
    """

    SEPARATOR = "\x1f"

    project = models.ForeignKey(
        "Project",
        on_delete=models.CASCADE,
        db_constraint=False,
        db_index=False,
        related_name="records",
    )
    side = models.CharField(max_length=6, choices=Side)
    source_id = models.TextField()
    file = unchecked_key("DataFile")
    packed = models.TextField()
    digest = models.BigIntegerField()
    present = models.BooleanField(default=True)

    class Meta:
        indexes = [RangeIndex(fields=["project"], name="record_project_range")]

    def __str__(self) -> str:
        return f"{self.side} record {self.pk}"


class Upload(models.Model):
    """A file on its way in: arriving, being read, or waiting for a manager to accept it.

    `job` is the latest work on it, and `preview` what the latest reading found. `id_column` is
    None until it has been proposed or chosen.
    """

    archived = False

    project = models.ForeignKey("Project", on_delete=models.CASCADE, related_name="uploads")
    side = models.CharField(max_length=6, choices=Side)
    token = models.UUIDField(default=uuid.uuid4)
    name = models.CharField(max_length=255)
    mode = models.CharField(max_length=10, choices=UploadMode, default=UploadMode.REPLACE)
    options = models.JSONField(default=dict)
    id_column = models.TextField(null=True)  # noqa: DJ001
    preview = models.JSONField(default=dict)
    job = models.ForeignKey("Job", null=True, on_delete=models.SET_NULL, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "side"], name="one_upload")]

    def __str__(self) -> str:
        return f"{self.side} upload {self.pk}"

    @property
    def folder(self) -> str:
        return f"projects/{self.project_id}/tmp/upload-{self.token.hex}"

    @property
    def read_options(self) -> ReadOptions:
        return msgspec.convert(self.options, ReadOptions)
