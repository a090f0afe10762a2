"""Opening an issue from a case, and a pull request from its fix."""
