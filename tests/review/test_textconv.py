from tests.support import annotate, uid


def test_git_shows_one_line_a_claim(repo):
    repo.cave("init", "--textconv")
    repo.text = annotate("1 api USES db ; why\n  2 WHEN live")
    repo.save()
    assert repo.git("log", "-1", "--patch").lines[-2:] == [
        "+[00000001] api USES db ; why",
        "+  [00000002] WHEN live",
    ]
    repo.text += annotate("3 api IS \x1b[2Jup")
    assert repo.git("diff").lines[-1] == "+[00000003] api IS \\u001b[2Jup"


def test_a_damaged_file_loses_nothing(folder):
    payload = '{"provenance":{}}'
    lines = ["<<<<<<< ours", f";@ {uid(1)}", "; note", f";@ {uid(2)} {payload}", "a IS b", "c ?"]
    folder.write("k.cave", b"\xef\xbb\xbf" + "\r\n".join(lines).encode() + b"\xff")
    assert folder.cave("textconv", "k.cave").lines == [
        *lines[:3],
        f"[00000002] a IS b ;@ {payload}",
        "c ?\\xff",
    ]
