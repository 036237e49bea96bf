"""The clerical work, household by household."""
