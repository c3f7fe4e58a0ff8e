"""Every check of the gate, in the order in which their findings are shown."""

from cave_git.gate.checks import (
    append_only,
    derived,
    divergence,
    drift,
    invariants,
    new_rows,
    renamed,
    reverted,
    settings,
    shapes,
    sources,
    text,
)

CHECKS = (
    divergence.NoDivergence(),
    settings.ValidSettings(),
    text.ValidText(),
    append_only.AppendOnly(),
    reverted.RevertsStand(),
    sources.SourcesInStep(),
    sources.WithSources(shapes.ShapesHold()),
    sources.WithSources(invariants.InvariantsHold()),
    new_rows.AcceptableRows(),
    renamed.OldNames(),
    derived.FullyDerived(),
    drift.NoNewDrift(),
)
