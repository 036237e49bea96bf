"""The finer settings of the published methods, as they appear in a spec."""

import msgspec


class PublishedSettings(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True
):
    """Settings that the household method ignores."""
