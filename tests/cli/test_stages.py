import re
import time

from cave_git.cli.stages import Stages


def test_timings_name_the_stages_and_leave_the_answer_alone(repo):
    repo.add("a USES b")
    for arguments in (["--timings", "query", "a USES ?x"], ["query", "a USES ?x", "--timings"]):
        result = repo.cave(*arguments)
        assert result.out == "?x = b\n"
        assert re.search(
            r"\d ms  looking at the work tree\n(.*\n)+ +[\d,]+ ms  in all\n$", result.err
        )
    assert repo.cave("query", "a USES ?x").err == ""


def test_long_work_shows_one_line_and_wipes_it(capsys, monkeypatch):
    stages = Stages(live=True)
    monkeypatch.setattr(time, "perf_counter", lambda: stages.began)
    stages.enter("reading")
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(time, "perf_counter", lambda: stages.began + 1)
    stages.advance(0.25)
    stages.leave()
    assert capsys.readouterr().err == "\r\rreading… 25%\r            \r"
