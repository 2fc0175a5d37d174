"""The lattice of hypotheses, and which of them can be read off one orbit model."""

from collections.abc import Mapping

from asymmetry.engine.search.orbit.views import with_blanks, with_views
from asymmetry.engine.spec.events import Edges
from asymmetry.engine.stats.contradiction import has_edge
from asymmetry.engine.stats.evidence import Evidence
from asymmetry.engine.training.problem import Problem


class Lattice:
    """One orbit model serves all hypotheses that differ only in symmetries on auto that have views. Each
    choice among the others, such as properties, needs a model of its own. With environments, where every
    column may be a candidate, that one model also serves free columns, by blanking them."""

    def __init__(self, problem: Problem) -> None:
        self._names, viewable = problem.experiment.names, with_views(problem.hypotheses.symmetries)
        self.free = tuple(each.name for each in problem.experiment.symmetry if each.depends == "auto")
        self._known = tuple(each.name for each in problem.experiment.symmetry if each.depends == "yes")
        self.varied = tuple(name for name in self.free if name in viewable)
        self.blanks = with_blanks(problem.hypotheses.symmetries) if problem.data.environments else {}
        self.blanked = tuple(name for name in self.free if name in self.blanks)
        self.occurrences = dict.fromkeys(self.blanked, 1.0)
        """Of the symmetries that are judged by comparing two hypotheses, where that is known."""

    @property
    def read_off(self) -> Edges:
        """The symmetries whose edges make no difference to which model serves a hypothesis."""
        return self.with_edges(self.varied, add=self.blanked)

    def with_edges(self, edges: Edges, add: Edges = (), drop: Edges = ()) -> Edges:
        return tuple(name for name in self._names if name in (*edges, *add) and name not in drop)

    def serving(self, edges: Edges) -> Edges:
        """The edges of the model that serves this hypothesis."""
        return self.with_edges(edges, add=self.read_off)

    def ignored_in(self, edges: Edges) -> Edges:
        """What that model must ignore, to predict as this hypothesis does."""
        return self.with_edges(self.read_off, drop=edges)

    def of_verdicts(self, evidence: Mapping[str, Evidence]) -> Edges:
        return self.with_edges(self._known, add=tuple(name for name in self.free if has_edge(evidence[name])))

    def stop_varying(self, name: str, occurrence: float) -> None:
        self.varied = self.with_edges(self.varied, drop=(name,))
        self.occurrences[name] = occurrence
