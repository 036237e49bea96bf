"""Where data is kept: Arrow tables, bulk rows and the activity log."""
