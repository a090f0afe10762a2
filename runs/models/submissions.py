from django.db import models


class Submission(models.Model):
    """A form that has been sent, kept for a while so that sending it again does nothing."""

    key = models.CharField(max_length=64, primary_key=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    # Encrypted, as it can hold a new token. Empty until the view has answered.
    answer = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.key
