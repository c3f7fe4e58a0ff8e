"""Asking which declared sources are out of step. A repository with none imports no reader."""

from cave_git.app.results.sources import SourceState
from cave_git.app.source import Source


def out_of_step(source: Source) -> list[SourceState]:
    """List the sources that `connect` would change or cannot read. No ceiling applies."""
    if not (source.has_revisions and source.settings_version().sources):
        return []
    from cave_git.app.connect import SourceStates  # slow to import

    return [state for state in SourceStates().run(source) if not state.is_in_step]
