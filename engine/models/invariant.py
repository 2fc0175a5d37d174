"""Models that are invariant by construction."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.events import Edges
from asymmetry.engine.models.network import Network
from asymmetry.engine.models.registry import FOR_PROPERTIES, NETWORKS, network_for
from asymmetry.engine.models.spec import ModelSpec
from asymmetry.engine.symmetries.join import Join
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.planner import plan_join
from asymmetry.engine.symmetries.symmetry import Property, Symmetry, transformations_in


def over_orbit(logits: Tensor, energies: Tensor) -> Tensor:
    """log p(y | orbit), from logits (views x examples x classes) and energies (views x examples)."""
    return (logits.log_softmax(dim=2) + energies.log_softmax(dim=0)[:, :, None]).logsumexp(dim=0)


class ModelClass:
    """The models that ignore every symmetry without an edge: what their networks are shown.

    That is each view of the join of the ignored transformations. Where a property is ignored, it is only
    the remaining properties of each view.
    """

    def __init__(self, spec: ModelSpec, symmetries: Mapping[str, Symmetry], schema: Schema) -> None:
        self.spec, self.symmetries, self.schema = spec, symmetries, schema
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
        network = FOR_PROPERTIES if ignores_property else network_for(context.schema)
        spec = ModelSpec(
            edges=edges,
            join=plan_join(transformations_in(ignored), context, cancel),
            network=network,
            width=width or NETWORKS[network].width_for(context.schema, examples),
        )
        return cls(spec, symmetries, context.schema)

    @property
    def sees_properties(self) -> bool:
        return self.spec.network == FOR_PROPERTIES

    def changed(self, **spec: Any) -> "ModelClass":
        return ModelClass(self.spec.model_copy(update=spec), self.symmetries, self.schema)

    def new_network(self, seed: int) -> Network:
        labels = ("amount",) if self.spec.regresses else self.schema.classes
        seen = self.schema.model_copy(update={"classes": (*labels, *self.spec.weighs_views)})
        if self.sees_properties:
            seen = seen.model_copy(update={"shape": (max(len(self._properties), 1),)})
        return self.network_type.seeded(seen, self.spec.width, seed)

    def inputs(self, x: Tensor) -> Iterator[Tensor]:
        return map(self._shown, self.join.views(x))

    def random_input(self, x: Tensor, generator: torch.Generator, chooser: np.random.Generator) -> Tensor:
        return self._shown(self.join.random_view(x, generator, chooser))

    def _shown(self, view: Tensor) -> Tensor:
        if not self.sees_properties:
            return view
        return torch.cat(
            [each.measure(view) for each in self._properties] or [view.new_zeros(len(view), 1)], dim=1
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
        for view in self.model_class.inputs(x):
            if cancel:
                cancel.check()
            logits.append(self.network(view))
        outputs, spec = torch.stack(logits), self.model_class.spec
        if not spec.weighs_views:
            return outputs.mean(dim=0)
        classes = len(self.model_class.schema.classes)
        ignored = outputs.new_tensor([name not in spec.edges for name in spec.weighs_views])
        return over_orbit(outputs[..., :classes], outputs[..., classes:] @ ignored)

    @property
    def device(self) -> torch.device:
        return self.network.standardise.centre.device
