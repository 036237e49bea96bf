import os

import pytest

from linkage.writing.durable import replacing


def test_the_bytes_are_flushed_before_the_rename_and_the_folder_after(tmp_path, monkeypatch):
    path, flushed = tmp_path / "file", []
    monkeypatch.setattr(os, "fsync", lambda f: flushed.append((os.fstat(f).st_ino, path.exists())))
    with replacing(path) as draft:
        draft.write_text("new")
    assert flushed == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


@pytest.mark.parametrize("durable", [True, False])
def test_a_failed_write_leaves_only_the_old_file(tmp_path, durable):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(path, durable) as draft:
        draft.write_text("half")
        draft.write_text(str(1 / 0))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
