"""Git hosts: one adapter for each, behind `base.Host`."""
