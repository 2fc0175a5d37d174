"""Our kinds, as transforms of albumentations 2 and of AlbumentationsX.

The latter has renamed the arguments that give ranges, and ignores the old names, so those go by position.
"""

from asymmetry.engine.report.recipe.code import Library, Request

PREAMBLE = '''import albumentations as A
import cv2


class Compose(A.Compose):
    """Draws from Python's `random`, which a DataLoader seeds afresh for each worker and epoch. The library's
    own generator would be copied to them all, and repeat its draws."""

    def __call__(self, *args, **data):
        reseed(self)
        return super().__call__(*args, **data)


def reseed(step):
    """Each step gets a seed of its own, or their amounts would rise and fall together."""
    step.set_random_seed(random.getrandbits(32))
    if isinstance(step, A.BaseCompose):
        for inner in step.transforms:
            reseed(inner)

'''


def _rotate(asked: Request) -> str:
    if (angles := asked.angles) is None:
        return f"A.Rotate(({asked.low:g}, {asked.high:g}), p=1)"
    return f"A.OneOf([A.Rotate((angle, angle), p=1) for angle in {angles}], p=1)"


def _translate(asked: Request) -> str:
    (across, down), border = asked.slides, ", border_mode=cv2.BORDER_WRAP" * asked.settings["wrap"]
    shares = {"x": across, "y": down}
    return f"A.Affine(translate_percent={shares}, interpolation=cv2.INTER_NEAREST{border}, p=1)"


def _jitter(**ranges: str) -> str:
    """Brightness, contrast, saturation and hue. What is not named is off. Its own defaults are on."""
    every = {"brightness": "(1, 1)", "contrast": "(1, 1)", "saturation": "(1, 1)", "hue": "(0, 0)"} | ranges
    return f"A.ColorJitter({', '.join(every.values())}, p=1)"


def _erase(asked: Request) -> str:
    ratio = round(asked.shape[2] / asked.shape[1], 4)
    return f"A.Erasing(scale=(0, {asked.high**2:.4g}), ratio=({ratio:g}, {ratio:g}), p=1)"


ALBUMENTATIONS = Library(
    name="albumentations",
    modules=("albumentations", "cv2", "numpy"),
    imports=PREAMBLE,
    image="an array of height x width x channels, of bytes or from 0 to 1",
    compose="Compose({})",
    sometimes="A.Sequential([{0}], p={1:g})",
    identity="A.NoOp()",
    call='{}(image=image)["image"]',
    kinds={
        "flip": lambda asked: f"A.{asked.settings['axis'].capitalize()}Flip(p={asked.chance:g})",
        "rotate": _rotate,
        "translate": _translate,
        "scale": lambda asked: f"A.Affine(scale={asked.zooms}, keep_ratio=True, p=1)",
        "shear": lambda asked: f'A.Affine(shear={{"x": ({asked.low:g}, {asked.high:g}), "y": (0, 0)}}, p=1)',
        "brightness": lambda asked: _jitter(brightness=f"({asked.low:g}, {asked.high:g})"),
        "contrast": lambda asked: _jitter(contrast=f"({asked.low:g}, {asked.high:g})"),
        "hue": lambda asked: _jitter(hue=f"({asked.low / 360:.4g}, {asked.high / 360:.4g})"),
        "invert": lambda asked: f"A.InvertImg(p={asked.chance:g})",
        "blur": lambda asked: f"A.GaussianBlur({(asked.kernel,) * 2}, (0.001, {asked.high:g}), p=1)",
        "noise": lambda asked: f"A.GaussNoise(std_range=(0, {asked.high:g}), per_channel=True, p=1)",
        "erase": _erase,
        "permute_channels": lambda asked: "A.ChannelShuffle(p=1)" if asked.is_every_order else None,
    },
)
