import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from statmine import InputError
from statmine._core.files import replacing

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def write(path, text="new"):
    with replacing(path) as draft:
        draft.write_text(text)


def test_a_read_only_file_or_a_folder_is_refused(tmp_path):
    (path := tmp_path / "kept").write_text("old")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write(path)
    with pytest.raises(InputError, match="folder"):
        write(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_failure_leaves_the_old_file(tmp_path):
    (path := tmp_path / "kept").write_text("old")
    with pytest.raises(TypeError):
        write(path, None)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@posix
def test_a_named_pipe_is_written_through(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(path.read_text)
        write(path)
    assert (received.result(), path.is_fifo()) == ("new", True)


@posix
def test_a_log_behind_a_descriptor_keeps_its_lines(tmp_path):
    (path := tmp_path / "log").write_text("old ")
    with path.open("a") as log:
        write(f"/dev/fd/{log.fileno()}")
    assert path.read_text() == "old new"


@posix
def test_links_and_permissions_stay(tmp_path):
    (path := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with replacing(link) as draft:
        draft.write_text("new")
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600
    assert (link.is_symlink(), path.read_text()) == (True, "new")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
