"""From our examples to what a foreign model takes, by steps that an exported program can hold."""

import math

import torch
from torch import Tensor, nn

from asymmetry.engine.audit.foreign.model import ForeignModel
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.phrases import count, dimensions
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.spec.audit_settings import AuditSettings
from asymmetry.engine.symmetries.kind import Context

COLOURS = (1, 3)


def implied_by_shape(model: ForeignModel, schema: Schema) -> dict[str, object]:
    """The settings that follow from the type and the shape of its input."""
    implied: dict[str, object] = {}
    if schema.modality.has_pixels:
        implied["pixels"] = (schema.pixel_range or (0, 1)) if model.dtype.is_floating_point else (0, 255)
    if schema.modality.has_columns or model.shape is None or len(model.shape) != len(schema.shape):
        return implied
    shape, own = model.shape, (schema.shape[0], *COLOURS * schema.modality.has_pixels)
    if is_last := shape[0] not in own and shape[-1] in own:
        implied["channels_last"] = True
    channels, sides = (shape[-1], shape[:-1]) if is_last else (shape[0], shape[1:])
    if schema.modality.has_pixels and all(sides) and sides != schema.shape[1:]:
        implied["size"] = sides
    if schema.modality.has_pixels and (schema.shape[0], channels) == COLOURS:
        implied["order"] = schema.channels * 3
    return implied


class Preprocessing(nn.Module):
    def __init__(self, model: ForeignModel, schema: Schema, settings: AuditSettings) -> None:
        super().__init__()
        if not schema.modality.has_pixels and (keys := {"size", "crop", "pixels"} & set(settings.stated)):
            raise InputError(
                f'[audit]: "{min(keys)}" is for images, but the data is {schema.modality.noun}. Remove it.'
            )
        context, self._dtype = Context(schema), model.dtype
        places = context.columns if schema.modality.has_columns else context.channels
        self.order = torch.tensor(places(settings.order)) if settings.order else None
        channels = schema.shape[0] if self.order is None else len(self.order)
        self.resizing: tuple[Tensor, ...] | None = None
        if model.resizing and all(
            getattr(settings, key) == model.declared.get(key) for key in ("size", "crop", "resample")
        ):
            self.resizing = model.resizing
        elif settings.size or settings.crop:
            self.resizing = _resizing(schema.shape[1:], settings)
        sides = tuple(map(len, self.resizing)) if self.resizing else schema.shape[1:]
        mean, std = (
            _for_each(key, values, channels).reshape(-1, *[1] * len(sides))
            for key, values in (("mean", settings.mean or (0,)), ("std", settings.std or (1,)))
        )
        black, white = settings.pixels or (0, 1)
        self.scale, self.shift = (white - black) / std, (black - mean) / std
        if schema.columns:  # The model takes numbers as they stand in the file.
            offsets = torch.tensor([each.offset for each in schema.columns])
            self.shift = self.shift + self.scale * (offsets if self.order is None else offsets[self.order])
        self._is_scaled = bool((self.scale != 1).any() or self.shift.any())
        self._channels_last = bool(settings.channels_last)
        self.shape = _fitted((*sides, channels) if self._channels_last else (channels, *sides), model)

    def forward(self, x: Tensor) -> Tensor:
        if self.order is not None:
            x = x.index_select(1, self.order)
        if self.resizing:
            x = self.resizing[0] @ x @ self.resizing[1].T
        if self._is_scaled:
            x = x * self.scale + self.shift
        if self._channels_last:
            x = x.movedim(1, -1)
        if self._dtype == torch.uint8:
            x = x.clamp(0, 255)
        return (x if self._dtype.is_floating_point else x.round()).reshape(-1, *self.shape).to(self._dtype)


def _for_each(key: str, values: tuple[float, ...], channels: int) -> Tensor:
    if len(values) not in (1, channels):
        raise InputError(f'[audit]: "{key}" has {count(len(values), "number")}. Give one, or {channels}.')
    return torch.tensor(values, dtype=torch.float32)


def _resizing(sides: tuple[int, ...], settings: AuditSettings) -> tuple[Tensor, ...]:
    """For the rows and for the columns, the matrix that scales and crops them."""
    wanted = (*settings.size, *settings.size)[:2] if settings.size else sides
    scaled = wanted
    if settings.crop:
        factor = max(after / before for before, after in zip(sides, wanted, strict=True)) / settings.crop
        scaled = tuple(
            max(after, round(factor * before)) for before, after in zip(sides, wanted, strict=True)
        )
    return tuple(
        nn.functional.interpolate(
            torch.eye(before)[None, None],
            (between, before),
            mode=settings.resample or "bilinear",
            antialias=True,
        )[0, 0].narrow(0, (between - after) // 2, after)
        for before, between, after in zip(sides, scaled, wanted, strict=True)
    )


def _fitted(shape: tuple[int, ...], model: ForeignModel) -> tuple[int, ...]:
    """A model may take its examples flat, or without their single channel."""
    if model.shape is None:
        return shape
    for each in (shape, tuple(side for side in shape if side > 1), (math.prod(shape),)):
        if len(each) == len(model.shape) and all(
            theirs in (None, ours) for ours, theirs in zip(each, model.shape, strict=True)
        ):
            return each
    wanted = " × ".join(str(each or "any") for each in model.shape)
    raise InputError(
        f"{model.name} takes examples of {wanted}, but these are {dimensions(shape)}. Set size, order or "
        "channels_last under [audit], or length under [data]."
    )
