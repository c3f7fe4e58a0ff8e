"""One member of the simulated team: a real clone, a wrong clock, and what each branch must hold."""

from contextlib import contextmanager
from datetime import UTC, datetime
from unittest import mock

from cave_git.language import ids
from tests.faults import model, texts

EXPORT = ("export", "--tx", "--max-sensitivity", "restricted")


class Clone:
    def __init__(self, repo, team, skew):
        self.repo, self.team, self.skew = repo, team, skew
        self.name = repo.path.name
        self.branch = "main"
        self.work = self.on_disk()  # what the work tree must hold
        self.branches = {"main": self.work}  # and the tip of each branch

    def cave(self, *arguments, **options):
        self.team.note(self, "cave-git", *arguments, options.get("input", ""))
        with self._replayable():
            return self.repo.cave(*arguments, **options)

    def git(self, command, *arguments, **options):
        """Most commit hooks are skipped, as the team gates anyway. Few calls start a new Python."""
        chance = self.team.random.random
        if command in ("commit", "merge", "push") and chance() > 0.1:
            arguments = ("--no-verify", *arguments)
        self.team.note(self, "git", command, *arguments)
        date = datetime.fromtimestamp(self._now() // 1000, UTC).isoformat()
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        with self._replayable(), self.team.relay.serving() as relayed:
            env = dates | relayed if chance() > 0.02 else dates
            return self.repo.git(command, *arguments, env=env, **options)

    def head(self):
        return self.repo.git("rev-parse", "HEAD").out.strip()

    @contextmanager
    def _replayable(self):
        """Clock and randomness are the team's, so that a seed replays to the same ids."""
        with (
            mock.patch.object(ids, "now", self._now),
            mock.patch("os.urandom", self.team.entropy.randbytes),
        ):
            yield

    def _now(self):
        return self.team.clock + self.skew

    def on_disk(self):
        return model.facts(b"".join(texts.files(self.repo).values()).decode())

    def in_commit(self, revision):
        paths = ("knowledge.cave", "knowledge.d")
        return model.facts(self.repo.git("grep", "-h", "", revision, "--", *paths, status=None).out)

    def must_hold(self, at_least, at_most=None):
        """Checks the work tree against the model. Without `at_most`, they must be equal."""
        found = self.on_disk()
        assert not at_least - found, f"{self.name} lost {sorted(at_least - found)}"
        extra = found - (at_least if at_most is None else at_most)
        assert not extra, f"{self.name} should not have {sorted(extra)}"
        self.work = found
        self.team.operations += 1

    def appended(self):
        """The new rows, after a command that may only append. Their ids rise above all others."""
        before = self.work
        self.must_hold(before, at_most=self.on_disk())
        new = model.rows(self.work - before)
        assert not new or all(old.id < new[0].id for old in model.rows(before))
        return [row.line for row in new]

    def committed(self):
        self.branches[self.branch] = self.work

    def verify(self):
        """The product, through a scratch store that has seen it all, agrees with the model."""
        exported = self.cave(*EXPORT).out
        assert model.facts(exported) == self.work
        assert len({row.id for row in model.rows(self.work)}) == len(model.rows(self.work))
        if len(texts.files(self.repo)) == 1:
            assert exported == self.repo.text
