#!/usr/bin/env python
"""The `hearthlink` command, run from a checkout."""

from review.server.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
