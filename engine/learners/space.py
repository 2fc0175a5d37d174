"""The hypotheses about some symmetries, each with the features and the classifier that suit it."""

from collections.abc import Mapping

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.learners.features.featurizer import Featurizer, PropertyValues, RawValues
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.registry import CLASSIFIERS, FOR_FEATURES, FOR_PROPERTIES
from asymmetry.engine.spec.events import Edges
from asymmetry.engine.spec.model import ModelSpec
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.planner import plan_join
from asymmetry.engine.symmetries.symmetry import Property, Symmetry, transformations_in


class HypothesisSpace:
    def __init__(
        self,
        symmetries: Mapping[str, Symmetry],
        context: Context,
        pretrained: Featurizer | None = None,
        *,
        examples: int = 0,
        width: int | None = None,
        cancel: CancelToken | None = None,
    ) -> None:
        """A classifier has this `width`, or else one that suits so many training `examples`."""
        self.symmetries, self.context, self._pretrained = symmetries, context, pretrained
        self._examples, self._width, self._cancel = examples, width, cancel
        self._planned: dict[Edges, Hypothesis] = {}

    @property
    def costly(self) -> bool:
        """Whether a view costs far more to featurize than to learn from."""
        return self._pretrained is not None and self._pretrained.costly

    @property
    def plain(self) -> Hypothesis:
        """It ignores nothing."""
        return self.of(tuple(self.symmetries))

    def of(self, edges: Edges) -> Hypothesis:
        if edges not in self._planned:
            ignored = {name: each for name, each in self.symmetries.items() if name not in edges}
            join = plan_join(transformations_in(ignored), self.context, self._cancel)
            network = FOR_FEATURES if self._pretrained else self.context.schema.modality.network
            if any(isinstance(each, Property) for each in ignored.values()):
                network = FOR_PROPERTIES
            spec = ModelSpec(edges=edges, join=join, network=network, width=self._width_of(network))
            self._planned[edges] = self.built(spec)
        return self._planned[edges]

    def with_classifier(self, hypothesis: Hypothesis, name: str) -> Hypothesis:
        return self.built(hypothesis.spec.model_copy(update={"network": name, "width": self._width_of(name)}))

    def built(self, spec: ModelSpec) -> Hypothesis:
        return Hypothesis(spec, self.symmetries, self.context.schema, self._featurizer(spec))

    def _featurizer(self, spec: ModelSpec) -> Featurizer:
        match CLASSIFIERS[spec.network].sees:
            case "values":
                return RawValues(self.context.schema)
            case "properties":
                heeded = (self.symmetries[name] for name in spec.edges)
                return PropertyValues([each for each in heeded if isinstance(each, Property)])
        if self._pretrained is None:
            raise LookupError("There are no pretrained weights.")
        return self._pretrained

    def _width_of(self, classifier: str) -> int:
        return self._width or CLASSIFIERS[classifier].width_for(self.context.schema, self._examples)
