"""Finding the records that are one person, within a file or across several. Start at stages.py."""
