"""Looking after sources over time: their settings and schedules, and word of what happens."""
