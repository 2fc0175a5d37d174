"""Raw files of many sorts, for comparing an export's preprocessing with our own."""

import csv
import struct
import zlib

import numpy as np
from PIL import ExifTags, Image


def write_images(folder, seed=0):
    """Each way in which an image can differ, at a size and proportions of its own."""
    rng = np.random.default_rng(seed)
    (folder / "inner").mkdir(parents=True)

    def noise(channels, top=256, dtype=np.uint8, least=9):
        size = (*rng.integers(least, least + 40, 2), channels)
        return Image.fromarray((rng.random(size) * top * rng.uniform(0.3, 1)).astype(dtype).squeeze())

    for ending in ("png", "JPG", "bmp", "gif", "tif", "webp", "ppm", "tga", "jp2", "pcx"):
        noise(3).save(folder / f"colour.{ending}")
    for mode in ("1", "L", "LA", "P", "RGBA"):
        noise(4).convert(mode).save(folder / "inner" / f"{mode}.png")
    for turn in range(2, 9):
        (exif := Image.Exif())[ExifTags.Base.Orientation] = turn
        for ending in ("jpg", "png", "tif", "webp"):
            noise(3, least=9 + 200 * (turn == 6)).save(folder / f"turned{turn}.{ending}", exif=exif)
    noise(3).convert("CMYK").save(folder / "print.jpg")
    noise(3).convert("P").save(folder / "keyed.gif", transparency=0)
    noise(3).resize((20, 30)).save(folder / "frames.gif", save_all=True, append_images=[noise(3)])
    noise(3).resize((12, 12)).save(folder / "=fits.png")
    noise(1, least=300).save(folder / "large.jpg")
    for ending in ("png", "tif", "pgm"):
        noise(1, 65536, np.uint16).save(folder / f"deep.{ending}")
    noise(1, 200, np.uint16).save(folder / "dim.png")
    for bands in (3, 4):
        write_deep_colour(folder / f"deep{bands}.png", rng.integers(0, 65536, (21, 15, bands)))
    for top in (1, 200, 40000):
        noise(1, top, np.float32).save(folder / f"float{top}.tif")
    for clutter in (".hidden.png", "Thumbs.db", "notes.txt"):
        (folder / clutter).write_text("no image")
    return folder


def write_rows(path, rows, separator=",", encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def write_ts(path, count=24, seed=0, channels=2):
    """Series of many lengths, with gaps and padding."""
    rng, lines = np.random.default_rng(seed), ["# Waves", "@classLabel true slow fast", "@data"]
    for at in range(count):
        steps = np.arange(rng.integers(10, 18))
        waves = np.sin((0.4 + at % 2) * steps + rng.uniform(0, 6, (channels, 1))).round(4).astype(str)
        waves[0, 3], waves[:, : at % 3] = "?", "NaN"
        lines.append(":".join([*map(",".join, waves), ("slow", "fast")[at % 2]]))
    path.write_text("\n".join(lines))
    return path


def write_deep_colour(path, values):
    """Height x width x 3 or 4 as a PNG of 16 bits, which Pillow cannot write."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    height, width, bands = values.shape
    head = struct.pack(">IIBBBBB", width, height, 16, 2 if bands == 3 else 6, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in values))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", rows) + chunk(b"IEND", b""))


def write_pages(path, pages):
    first, *others = map(Image.fromarray, pages)
    first.save(path, save_all=True, append_images=others)
