"""Record what this release gives: python -m tests.released.record [SCENARIO]...

Run it once, on the commit of the release. To record a new scenario for an earlier release, name
it, and run this on that release's code.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.released import recordings
from tests.released.calls import SCENARIOS
from tests.released.compare import masked
from tests.released.session import play
from tests.support import Folder


def main(scenarios):
    release = Folder(Path.cwd()).cave("--version").out.split()[-1]
    if not scenarios and release in recordings.releases():
        sys.exit(f"{release} is recorded already; name the scenarios to record again")
    results = {}
    for name in scenarios or SCENARIOS:
        with TemporaryDirectory() as path:
            session = play(SCENARIOS[name], Path(path))
        results[name] = {call: masked(it, session.names) for call, it in session.results.items()}
    recordings.save(release, results)


if __name__ == "__main__":
    main(sys.argv[1:])
