"""Looking after sources over time: settings, schedules, reviews and notifications."""
