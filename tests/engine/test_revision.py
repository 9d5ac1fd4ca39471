import pytest

import playout
from playout.engine.backends import remote


@pytest.mark.parametrize("package", ["kernels", "compiler", "experiments"])
def test_a_worker_with_other_code_for_the_rows_has_another_revision(tmp_path, monkeypatch, package):
    monkeypatch.setattr(playout, "__file__", str(tmp_path / "__init__.py"))
    (tmp_path / package).mkdir()
    revisions = set()
    for text in ("x = 1", "x = 2"):
        (tmp_path / package / "module.py").write_text(text)
        revisions.add(remote.revision.__wrapped__())
    assert len(revisions) == 2
