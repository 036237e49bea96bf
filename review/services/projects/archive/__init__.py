"""A whole project in one zip: the backup, and the way from one installation to another.

`contents` says what an archive holds; `writing` makes one and `restoring` opens one.
"""
