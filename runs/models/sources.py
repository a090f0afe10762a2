from django.db import models


class Source(models.Model):
    """A repository or folder, however it was reached."""

    identity = models.TextField(unique=True)
    name = models.TextField()
    # Where its files are shown on its git host, and its folder's path from the git root.
    web_url = models.TextField(blank=True)
    prefix = models.TextField(blank=True)
    notes = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name


class Blob(models.Model):
    """A file's original bytes, compressed, stored once for all runs."""

    hash = models.CharField(primary_key=True, max_length=64)
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.hash


class Snapshot(models.Model):
    source = models.ForeignKey(Source, models.CASCADE, related_name="snapshots")
    # Of all its paths and contents. Empty until the last file is stored.
    digest = models.CharField(max_length=64, blank=True, db_index=True)
    commit = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.source} at {self.commit or self.digest}"


class File(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="files", db_index=False)
    path = models.TextField()
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="files")
    lines = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["snapshot", "path"], name="one_file_a_path")]

    def __str__(self) -> str:
        return self.path
