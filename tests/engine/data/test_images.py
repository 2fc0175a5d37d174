import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pillow_heif
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image

from asymmetry.engine.data.failures import DamagedImages
from asymmetry.engine.data.images import files
from asymmetry.engine.data.load import load_dataset, load_new
from asymmetry.engine.data.spec import DataSpec


def zipped(folder):
    return Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name))


either_form = pytest.mark.parametrize("pack", [Path, zipped], ids=["folder", "zip"])


@either_form
def test_class_folders_with_junk(pack, image_folder, write, load):
    folder, pixels = image_folder(classes=("2", "10"))
    for junk in (".DS_Store", "2/._000.png", "__MACOSX/2/a.png", ".ipynb_checkpoints/a.png", "2/Thumbs.db"):
        write(b"junk", f"pictures/{junk}")
    write("About", "pictures/README.md")
    (folder / "unused").mkdir()
    data = load(pack(folder))
    assert (data.schema.classes, data.schema.channels) == (("2", "10"), ("red", "green", "blue"))
    assert data.train.x.dtype == np.uint8
    assert_array_equal(data.train.x[np.argsort(data.train.y, kind="stable")], pixels)
    assert ["README.md" in data.notes[0], '"unused"' in data.notes[1], len(data.notes)] == [True, True, 2]


@either_form
def test_train_and_test_folders(pack, image_folder, load):
    folder, pixels = image_folder("all/Train", shape=(8, 8))
    image_folder("all/test", classes=("dog",), shape=(20, 30, 3))
    data = load(pack(folder.parent))
    assert (data.schema.shape, data.schema.channels) == ((1, 8, 8), ("grey",))
    assert_array_equal(data.train.x, pixels)
    assert (data.test.x.shape, data.test.y.tolist()) == ((3, 1, 8, 8), [1, 1, 1])


def test_a_class_may_be_called_train(image_folder, load):
    assert load(image_folder(classes=("test", "train"))[0]).schema.classes == ("test", "train")


def test_a_link_back_up_is_not_followed_for_ever(image_folder, load):
    folder, _ = image_folder()
    (folder / "cat" / "again").symlink_to(folder)
    assert len(load(folder).train) == 6


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (Image.new("L", (8, 8), 70), [70] * 3),
        (Image.new("1", (8, 8), 1), [255] * 3),
        (Image.new("RGBA", (8, 8), (9, 9, 9, 0)), [255] * 3),
        (Image.new("LA", (8, 8), (0, 128)), [127] * 3),
        (Image.new("RGB", (8, 8), (255, 0, 0)).convert("P"), [255, 0, 0]),
        (Image.fromarray(np.full((8, 8), 257 * 100, np.uint16)), [100] * 3),
        (Image.new("RGB", (90, 31), (1, 2, 3)), [1, 2, 3]),
    ],
    ids=["grey", "bits", "alpha", "grey alpha", "palette", "16 bits", "another size"],
)
def test_mixed_images(image, expected, image_folder, load):
    folder, pixels = image_folder()
    image.save(folder / "dog" / "z.PNG")
    x = load(folder).train.x
    assert_array_equal(x[:6], pixels)
    assert_array_equal(x[6], np.broadcast_to(np.reshape(expected, (3, 1, 1)), (3, 8, 8)))


def test_twelve_bit_images_keep_their_depth(tmp_path, load):
    values = np.random.default_rng(0).integers(0, 4000, (4, 8, 8), np.uint16)
    for index, image in enumerate(values):
        (folder := tmp_path / "scans" / "ab"[index // 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{index}.tif")
    data = load(tmp_path / "scans")
    assert_allclose(data.train.x[:, 0], values / 4095, rtol=1e-6)
    assert_array_equal(load_new(tmp_path / "scans", data.schema).x, data.train.x)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_exif_rotation(suffix, image_folder, load):
    folder, _ = image_folder(shape=(32, 16))
    upright = np.zeros((32, 16), np.uint8)
    upright[:8] = 255
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(upright)).save(folder / "dog" / f"z.{suffix}", exif=exif, lossless=True)
    assert_allclose(load(folder).train.x[-1, 0], upright, atol=8)


def test_large_and_mixed_sizes(image_folder, load):
    folder, _ = image_folder(shape=(300, 400, 3), each=2)
    assert load(folder).schema.shape == (3, 168, 224)
    assert load_dataset(DataSpec(path=folder), for_network=True).schema.shape == (3, 48, 64)
    assert load(folder, image_size=100).schema.shape == (3, 75, 100)
    Image.new("RGB", (600, 900), "blue").save(folder / "dog" / "z.jpg")
    data = load(folder)
    assert data.schema.shape == (3, 224, 224)
    assert "5 images of mixed sizes to 224 × 224" in data.notes[0]
    assert_array_equal(load_new(folder, data.schema).x, data.train.x)


@either_form
def test_damaged_images_are_named_and_can_be_skipped(pack, image_folder, load):
    folder, pixels = image_folder()
    (folder / "cat/000.png").write_text("<html>")
    (folder / "dog/004.png").write_bytes((folder / "dog/004.png").read_bytes()[:90])
    path = pack(folder)
    with pytest.raises(DamagedImages, match="skip_damaged") as caught:
        load(path)
    assert [name[-11:] for name in caught.value.files] == ["cat/000.png", "dog/004.png"]
    assert caught.value.outline.files

    data = load(path, skip_damaged=True)
    assert_array_equal(data.train.x, pixels[[1, 2, 3, 5]])
    assert data.train.y.tolist() == [0, 0, 1, 1]
    assert "dog/004.png" in data.notes[0]
    with pytest.raises(DamagedImages):
        load_new(path, data.schema, DataSpec(path=path, skip_damaged=True))


def test_groups_by_a_pattern_on_file_names(image_folder, load, refusal):
    folder, _ = image_folder(each=6)
    for path in list(folder.rglob("*.png")):
        path.rename(path.with_name(f"{int(path.stem) % 6 // 2}_{path.name}"))
    pattern = load(folder).outline.proposals["group"]
    assert load(folder, group=pattern).train.groups.tolist() == [0, 0, 1, 1, 2, 2] * 2
    assert len(set(load(folder, group=r".*/\d+").train.groups)) == 6
    assert "finds nothing in the file name cat/0_000.png" in refusal(folder, group="patient")
    assert "no regular expression" in refusal(folder, group="(")


def test_a_table_of_paths(image_folder, write, load):
    folder, pixels = image_folder()
    paths = sorted((path.relative_to(folder).as_posix() for path in folder.rglob("*.png")), reverse=True)
    frame = pd.DataFrame({"file": paths, "label": list("bbbaaa"), "site": list("xyxyxy")})
    data = load(write(frame.assign(file="pictures\\" + frame.file)), environment="site")
    assert_array_equal(data.train.x, pixels[::-1])
    assert (data.train.y.tolist(), data.environments) == ([1, 1, 1, 0, 0, 0], ("x", "y"))

    new = load_new(write(frame[["file"]], "new.csv"), data.schema)
    assert_array_equal(new.x, pixels[::-1])
    assert new.names == tuple(paths)
    (folder / paths[1]).unlink()
    with pytest.raises(DamagedImages, match=r"lacks 1 of the 6 files that it lists \(dog/004\.png\)"):
        load(write(frame))


def test_a_table_that_only_mentions_images_is_a_table(birds, write, load):
    assert load(write(birds.assign(photo=[f"{index}.jpg" for index in range(60)]))).schema.shape == (5,)


def test_a_table_of_pixels(write, load):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 25))
    data = load(write(pd.DataFrame(pixels).add_prefix("pixel").assign(label=[0, 1] * 3)))
    assert_array_equal(data.train.x, pixels.reshape(6, 1, 5, 5))


def test_images_to_predict_keep_their_order(image_folder, load, tmp_path):
    folder, pixels = image_folder()
    schema = load(folder).schema
    flat, single = load_new(folder / "dog", schema), load_new(folder / "cat/001.png", schema)
    assert (flat.names, single.names) == (("003.png", "004.png", "005.png"), ("001.png",))
    assert_array_equal(flat.x, pixels[3:])
    assert_array_equal(single.x, pixels[1:2])
    with zipfile.ZipFile(tmp_path / "new.zip", "w") as archive:
        archive.write(folder / "dog/005.png", "b.png")
        archive.write(folder / "cat/000.png", "a.png")
    assert_array_equal(load_new(tmp_path / "new.zip", schema).x, pixels[[5, 0]])


def test_folders_that_will_not_do(image_folder, write, refusal):
    folder, _ = image_folder()
    assert "one class only" in refusal(folder / "cat")
    assert "single image" in refusal(folder / "cat/000.png")
    assert "To read rows.csv, name that file" in refusal(write("a,b", "tables/rows.csv").parent)


def test_one_colour_image_outside_the_sample_still_counts(image_folder, load, monkeypatch):
    folder, _ = image_folder(shape=(8, 8), each=10)
    Image.new("RGB", (8, 8), "red").save(folder / "dog" / "z.png")
    whole = load(folder)
    monkeypatch.setattr(files, "_SAMPLED_FILES", 1)
    sampled = load(folder)
    assert (sampled.schema, sampled.notes) == (whole.schema, whole.notes)
    assert_array_equal(sampled.train.x, whole.train.x)
    assert sampled.train.x[-1, :, 0, 0].tolist() == [255, 0, 0]


def test_an_odd_image_is_fitted_to_the_others_and_named(image_folder, load):
    folder, pixels = image_folder(shape=(16, 48), each=10)
    Image.new("L", (47, 16)).save(folder / "dog" / "odd.png")
    data = load(folder)
    assert_array_equal(data.train.x[:20], pixels)
    assert "Most images have 48 × 16 pixels, but not dog/odd.png (47 × 16)." in data.notes


def test_strips_of_several_sizes_are_not_cropped_to_squares(image_folder, load):
    for width in (40, 48, 60):
        folder, _ = image_folder(classes=(str(width),), shape=(16, width))
    assert load(folder).schema.shape == (1, 16, 48)


def test_heic_is_read_upright_among_other_formats(image_folder, load):
    folder, _ = image_folder(shape=(32, 16))
    upright = np.zeros((32, 16), np.uint8)
    upright[:8] = 255
    turned = Image.fromarray(np.rot90(upright))
    turned.getexif()[ExifTags.Base.Orientation] = 6
    (folder / "fox").mkdir()
    pillow_heif.register_heif_opener()
    turned.save(folder / "fox" / "IMG_1.HEIC", exif=turned.getexif().tobytes(), quality=95)
    data = load(folder)
    assert data.schema.classes == ("cat", "dog", "fox")
    assert_allclose(data.train.x[-1, 0], upright, atol=8)


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("{0}/{1}.png", "{0}/{1}_mask.png"),
        ("{0}/a ({1}).png", "{0}/a ({1})_mask_1.tif"),
        ("{0}/images/{1}.png", "{0}/masks/{1}.png"),
        ("Images/{0}/{1}.png", "ground_truth/{0}/{1}_gt.png"),
    ],
)
def test_masks_are_no_examples(photo, mask, tmp_path, load):
    for at in range(6):
        for form, level in ((photo, at), (mask, 255)):
            (path := tmp_path / form.format("ab"[at // 3], at)).parent.mkdir(parents=True, exist_ok=True)
            Image.new("L", (6, 6), level).save(path)
    data = load(tmp_path, test=tmp_path)
    assert data.train.x[:, 0, 0, 0].tolist() == data.test.x[:, 0, 0, 0].tolist() == list(range(6))
    assert data.schema.classes == ("a", "b") and "Left out 6 masks" in data.notes[0]


def test_a_class_may_be_called_mask(image_folder, load):
    for name in ("mask", "none"):
        folder, _ = image_folder(classes=(name,))
    assert len(load(folder).train) == 6


def test_files_that_cannot_be_read_cost_no_class_unnoticed(image_folder, write, load, refusal):
    folder, _ = image_folder()
    for at in range(3):
        write(b"raw", f"pictures/cat/00{at}.NEF")
    assert len(load(folder).train) == 6
    scan = write(b"DICM", "pictures/fox/1.dcm")
    assert "fox/1.dcm is DICOM, which cannot be read. Convert it" in refusal(folder)
    assert "1.dcm is DICOM" in refusal(scan) and len(load(folder, skip_damaged=True).train) == 6
    scan.rename(scan.with_suffix(".png"))
    assert 'no file of the class "fox" can be read' in refusal(folder, skip_damaged=True)
