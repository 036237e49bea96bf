"""The household method: Fellegi-Sunter that knows about homes, relatives and rivals."""
