"""The buttons of a hosting service, which runs neither hooks nor the merge driver."""

from tests.faults import model
from tests.faults.clone import Clone


class Host(Clone):
    def __init__(self, team, path):
        super().__init__(team.remote.clone(path), team, 0)

    def _catch_up(self):
        self.git("fetch", "origin")
        self.git("reset", "--hard", "origin/main")
        self.must_hold(self.team.published)

    def _publish(self):
        self.git("push", "origin", "HEAD:main")
        self.team.published = self.work

    def merge(self, clone, *, squash):
        """Merges a clone's branch if git can and CI agrees. In segments, both always do."""
        self._catch_up()
        self.git("fetch", clone.repo.path, clone.branch)
        options = ["--squash"] if squash else ["--no-ff", "--no-commit"]
        result = self.git("merge", *options, "FETCH_HEAD", status=None)
        if self.team.layout == "single":
            if result.status or self.cave("gate", status=None).status:
                return
        elif result.status:
            self.team.excuse(result)
            return
        self.git("commit", "--allow-empty", "--message", f"Merge {clone.branch}")
        self.must_hold(self.work | clone.work)
        self.cave("gate", "origin/main..HEAD")
        self._publish()

    def revert(self, commit, reverted):
        """Reverts a commit unless that conflicts. Its rows go, unless others cite them."""
        self._catch_up()
        if self.git("revert", "--no-edit", commit, status=None).status:
            return None
        self.must_hold(model.without(self.work, reverted), at_most=self.work)
        assert "repair" in self.cave("gate", "origin/main..HEAD", status=1).err
        self._publish()
        return self.head()
