import io

import numpy as np
import pytest
from jobs import NAMES, metrics, new_project, run_stages, write_job
from PIL import Image, ImageDraw, ImageEnhance
from sklearn.datasets import load_digits, load_sample_image

from fewlabel.features.views import OBJECT, Features
from fewlabel.inputs.tables import read_csv
from fewlabel.review.near_copies import Images, copies_of_labelled, copies_of_pool

SIDE = 64
PHOTO = Image.fromarray(load_sample_image("china.jpg"))


def scene(number, pan=0.0):
    left, top = 70 * (number % 8) + pan, 200 + 70 * (number // 8)
    return PHOTO.resize((SIDE, SIDE), box=(left, top, left + 70, top + 70))


def resaved(image):
    image.save(file := io.BytesIO(), "JPEG", quality=75)
    return Image.open(file)


def dotted(image):
    image = image.copy()
    image.putpixel((3, 3), (255, 0, 255))
    return image


def images(pictures):
    """With tiny thumbnails for features."""
    values = np.stack([np.asarray(picture.resize((6, 6)), np.float32).ravel() for picture in pictures])
    return Images(Features(values, {OBJECT: values.shape[1]}), np.stack(pictures))


def found(test, pool):
    return copies_of_pool(images(test), np.arange(len(test)), images(pool))


@pytest.mark.parametrize(
    "change",
    [
        dotted,
        resaved,
        lambda image: image.resize((50, 50)).resize(image.size),
        lambda image: image.resize(image.size, box=(3, 1, SIDE - 1, SIDE - 3)),
        lambda image: ImageEnhance.Brightness(image).enhance(1.1),
    ],
    ids=["one pixel", "re-saved", "resized", "cropped", "brightened"],
)
def test_a_changed_copy_is_traced_to_its_original_and_new_pictures_are_not(change):
    test = [change(scene(number)) for number in (2, 9, 20, 21)]
    assert found(test, [scene(number) for number in range(18)]) == {0: 2, 1: 9}


def test_every_frame_near_a_labelled_one_is_found():
    pool = images([scene(2, pan) for pan in np.linspace(0, 3, 20)] + [scene(n) for n in range(3, 24)] * 10)
    given = np.r_[0, np.full(len(pool.pixels) - 1, -1)]
    assert copies_of_labelled(pool, np.flatnonzero(given < 0), given) == dict.fromkeys(range(1, 20), 0)


def test_distinct_digits_are_not_copies():
    digits = [Image.fromarray((digit * 15).astype(np.uint8)).convert("RGB") for digit in load_digits().images]
    assert len(found(digits[::4], [digit for row, digit in enumerate(digits) if row % 4])) <= 1


def test_another_colour_is_another_picture():
    def disc(colour):
        image = Image.new("RGB", (SIDE, SIDE))
        ImageDraw.Draw(image).ellipse((16, 16, 48, 48), colour)
        return image

    flat = [Image.new("RGB", (SIDE, SIDE), (level,) * 3) for level in (90, 120)]
    assert found([disc("red"), flat[0]], [disc("green"), flat[1]]) == {}


def test_a_test_set_of_pool_images_with_one_pixel_changed_gets_no_score(tmp_path, capsys):
    job = write_job(tmp_path / "job", pool=60, test=0)
    for number in range(8):
        (folder := job / "test" / NAMES[number % 4]).mkdir(parents=True, exist_ok=True)
        dotted(Image.open(job / "pool" / f"{number:03}.png").convert("RGB")).save(folder / f"{number:03}.png")
    project = run_stages(new_project(tmp_path / "project", job, {"k": 5, "dymatch": {"steps": 0}}))
    assert metrics(project)["test_near_copies"] == 8
    assert not {"accuracy", "balanced_accuracy", "probe_accuracy"} & set(metrics(project))
    listed = [row for row in read_csv(project / "data/report/near_copies.csv") if row["split"] == "test"]
    assert [row["path"][-7:] for row in listed] == [row["copy_of"] for row in listed]
    for text in (capsys.readouterr().out, (project / "data/report/report.html").read_text(encoding="utf-8")):
        assert "8 test images are nearly the same as a pool image" in text
        assert "There is no test accuracy" in text
