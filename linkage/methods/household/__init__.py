"""The household method: Fellegi-Sunter weights that allow for homes, relatives and rivals."""
