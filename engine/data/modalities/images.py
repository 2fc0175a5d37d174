"""Channels of pixels."""

from asymmetry.engine.core.phrases import count, dimensions
from asymmetry.engine.data.images.formats import IMAGE_SUFFIXES as IMAGE_SUFFIXES
from asymmetry.engine.data.modalities.modality import FILES, Format, Modality

IMAGES = Modality(
    name="images",
    noun="images",
    dimensions=3,
    one=lambda shape: f"an image of {dimensions(shape)} (channels × height × width)",
    many=lambda size, shape: f"{count(size, 'image')} of {dimensions(shape[1:])}",
    drawn_as="pictures",
    network="deeper-image-cnn",
    learners={"kernels": ("patches",), "pretrained": ("backbone", "patches")},
    backbone="facebook/dinov2-small",
    formats=(Format("Image", FILES, IMAGE_SUFFIXES),),
    preparation="asymmetry.engine.data.images.pixels",
    has_pixels=True,
    probe_examples=4,
)
