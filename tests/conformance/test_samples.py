from tests.conformance import cases
from tests.support import reference


def test_an_upstream_export_keeps_its_rows_and_edges_through_fmt(repo):
    repo.text = reference("samples/upstream-export.cave").read_bytes()
    before, after = repo.path / "before.db", repo.path / "after.db"
    repo.cave("sync", "--db", before, "knowledge.cave", "--no-record")
    assert repo.cave("fmt").lines == ["formatted knowledge.cave"]
    repo.cave("sync", "--db", after, "knowledge.cave", "--no-record")

    assert (len(cases.lines(before)), len(cases.edges(before))) == (35, 13)
    assert cases.lines(after) == cases.lines(before)
    assert cases.edges(after) == cases.edges(before)
    repo.git("add", "knowledge.cave")
    repo.cave("gate")


def test_the_layout_sample_comes_back_byte_for_byte(repo):
    sample = reference("samples/layout.cave")
    repo.cave("sync", sample, "--no-record")
    assert repo.text.encode() == sample.read_bytes()
    assert repo.cave("export", "--tx").out.encode() == sample.read_bytes()
    repo.cave("fmt", "--check")
