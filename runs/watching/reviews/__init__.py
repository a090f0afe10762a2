"""Reviews of pull requests: finding their heads, running them, and telling the host."""
