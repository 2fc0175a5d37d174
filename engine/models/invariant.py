"""Models that are invariant by construction."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.events import Edges
from asymmetry.engine.models.backbone import Backbone
from asymmetry.engine.models.network import Network
from asymmetry.engine.models.registry import FOR_FEATURES, FOR_PROPERTIES, NETWORKS, network_for
from asymmetry.engine.models.spec import ModelSpec
from asymmetry.engine.symmetries.join import Join, views_together
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.planner import plan_join
from asymmetry.engine.symmetries.symmetry import Property, Symmetry, transformations_in


def over_orbit(logits: Tensor, energies: Tensor) -> Tensor:
    """log p(y | orbit), from logits (views x examples x classes) and energies (views x examples)."""
    by_class = logits.mT.log_softmax(dim=1)  # With the examples last, the short sums are vectorised.
    return (by_class + energies.log_softmax(dim=0)[:, None]).logsumexp(dim=0).T


class ModelClass:
    """The models that ignore every symmetry without an edge: what their networks are shown.

    That is each view of the join of the ignored transformations. Where a property is ignored, it is only
    the remaining properties of each view, and with a backbone it is each view's features.
    """

    def __init__(
        self,
        spec: ModelSpec,
        symmetries: Mapping[str, Symmetry],
        schema: Schema,
        backbone: Backbone | None = None,
    ) -> None:
        self.spec, self.symmetries, self.schema = spec, symmetries, schema
        self.backbone = backbone if spec.network == FOR_FEATURES else None
        self.join = Join(spec.join, transformations_in(symmetries))
        self.network_type = NETWORKS[spec.network]
        self._properties = [each for name in spec.edges if isinstance(each := symmetries[name], Property)]

    @classmethod
    def planned(
        cls,
        edges: Edges,
        symmetries: Mapping[str, Symmetry],
        context: Context,
        examples: int,
        width: int | None = None,
        cancel: CancelToken | None = None,
    ) -> "ModelClass":
        ignored = {name: each for name, each in symmetries.items() if name not in edges}
        ignores_property = any(isinstance(each, Property) for each in ignored.values())
        network = (
            FOR_PROPERTIES
            if ignores_property
            else FOR_FEATURES
            if context.backbone
            else network_for(context.schema)
        )
        spec = ModelSpec(
            edges=edges,
            join=plan_join(transformations_in(ignored), context, cancel),
            network=network,
            width=width or NETWORKS[network].width_for(context.schema, examples),
        )
        return cls(spec, symmetries, context.schema, context.backbone)

    @property
    def sees_properties(self) -> bool:
        return self.spec.network == FOR_PROPERTIES

    def changed(self, **spec: Any) -> "ModelClass":
        return ModelClass(self.spec.model_copy(update=spec), self.symmetries, self.schema, self.backbone)

    def new_network(self, seed: int) -> Network:
        labels = ("amount",) if self.spec.regresses else self.schema.classes
        seen = self.schema.model_copy(update={"classes": (*labels, *self.spec.weighs_views)})
        if self.sees_properties:
            seen = seen.model_copy(update={"shape": (max(len(self._properties), 1),)})
        if self.backbone:
            seen = seen.model_copy(update={"shape": (self.backbone.size,)})
        return self.network_type.seeded(seen, self.spec.width, seed)

    def inputs(self, x: Tensor, together: int = 1) -> Iterator[Tensor]:
        """Batches that each hold up to `together` views of all the examples, view after view."""
        return map(self.shown, self.join.views(x, together))

    def random_input(
        self, x: Tensor, generator: torch.Generator, chooser: np.random.Generator, batches: int = 1
    ) -> Tensor:
        return self.shown(self.join.random_view(x, generator, chooser, batches))

    def shown(self, view: Tensor) -> Tensor:
        if not self.sees_properties:
            return self.backbone(view) if self.backbone else view
        return torch.cat(
            [each.measure(view) for each in self._properties] or [view.new_zeros(view.shape[0], 1)], dim=1
        )


class InvariantModel(nn.Module):
    """Logits: the mean of one network's logits over all of its class's views of an example.

    An orbit model instead sums the views' probabilities, each weighted by how likely that view is.
    """

    def __init__(self, model_class: ModelClass, network: Network) -> None:
        super().__init__()
        self.model_class, self.network = model_class, network

    def forward(self, x: Tensor, cancel: CancelToken | None = None) -> Tensor:
        logits = []
        for views in self.model_class.inputs(x, views_together(x)):
            if cancel:
                cancel.check()
            logits.append(self.network(views))
        return self._combined(torch.cat(logits))

    def all_views_at_once(self, x: Tensor) -> Tensor:
        """The same, by steps that do not depend on the number of examples, as an exported program needs."""
        return self._combined(
            self.network(next(self.model_class.inputs(x, self.model_class.spec.join.views)))
        )

    def _combined(self, by_view: Tensor) -> Tensor:
        spec = self.model_class.spec
        outputs = by_view.reshape(spec.join.views, -1, by_view.shape[1])
        if not spec.weighs_views:
            return outputs.mean(dim=0)
        classes = len(self.model_class.schema.classes)
        ignored = outputs.new_tensor([name not in spec.edges for name in spec.weighs_views])
        return over_orbit(outputs[..., :classes], outputs[..., classes:] @ ignored)

    def weights(self) -> dict[str, NDArray[Any]]:
        return {name: value.cpu().numpy().copy() for name, value in self.network.state_dict().items()}

    @property
    def device(self) -> torch.device:
        return self.network.standardise.centre.device
