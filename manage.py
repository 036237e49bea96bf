#!/usr/bin/env python
"""The `hearthlink` command, run from a checkout."""

from review.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
