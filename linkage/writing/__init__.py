"""Writing tables in the formats that offices use."""
