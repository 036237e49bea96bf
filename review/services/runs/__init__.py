"""Reading what a run found."""
