"""An index that costs next to nothing while millions of rows are loaded."""

from typing import Any

from django.db import models


class RangeIndex(models.Index):
    """For a column whose equal values lie together: BRIN on PostgreSQL, and plain elsewhere."""

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **options: Any) -> Any:
        if schema_editor.connection.vendor == "postgresql":
            using = " USING brin"
        return super().create_sql(model, schema_editor, using, **options)
