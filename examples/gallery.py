"""Draw every image op on the sample photos, as the sheets of docs/gallery.md.

    python examples/gallery.py docs/images

Needs scikit-learn, which ships two of the photos.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import vicinal as vc
from vicinal import image
from vicinal.cli.preview.sheet import SIDE, Tile, lay_out
from vicinal.cli.sample_photos import sample_photos

SEED = 4
# Each entry is an op's name and its arguments.
WITH_TARGETS = {
    "crops": [
        ("Identity",),
        ("CenterCrop", {"size": 130}),
        ("RandomCrop", {"size": 200, "padding": 40, "padding_mode": "reflect"}),
        ("RandomResizedCrop", {"size": 224}),
        ("RandomIoUCrop", {"sampler_options": [0.3]}),
        ("BBoxSafeRandomCrop",),
        ("SanitizeBoundingBoxes", {"min_size": 50}),
        ("Resize", {"size": (112, 224)}),
        ("RandomResize", {"min_size": 60, "max_size": 160}),
        ("RandomShortestSize", {"min_size": [96, 128]}),
        ("ScaleJitter", {"target_size": (224, 224), "scale_range": (0.3, 1)}),
        ("RandomScale", {"scale_limit": (-0.5, 0), "p": 1}),
        ("Letterbox", {"size": (160, 224)}),
        ("Pad", {"padding": 16, "padding_mode": "edge"}),
        ("PadIfNeeded", {"min_width": 224, "position": "top_left"}),
        ("RandomZoomOut", {"fill": (123, 117, 104), "side_range": (1.5, 2), "p": 1}),
        ("RandomErasing", {"p": 1, "value": "random"}),
        ("Cutout", {"size": 40, "holes": 3, "fill": 128}),
    ],
    "warps": [
        ("RandomHorizontalFlip", {"p": 1}),
        ("RandomVerticalFlip", {"p": 1}),
        ("Transpose", {"p": 1}),
        ("RandomRotate90", {"turns": 1}),
        ("Rotate", {"degrees": 20, "interpolation": "bilinear"}),
        ("RandomRotation", {"degrees": (30, 50), "interpolation": "bicubic", "expand": True}),
        ("ShearX", {"slope": 0.3}),
        ("ShearY", {"slope": 0.3}),
        ("TranslateX", {"pixels": 80}),
        ("TranslateY", {"fraction": -0.25}),
        ("RandomAffine", {"degrees": 30, "scale": (0.5, 0.7), "shear": 15, "padding_mode": "reflect"}),
        ("RandomPerspective", {"p": 1}),
        ("ElasticTransform", {"alpha": 250, "sigma": 8}),
        ("RandAugment", {"num_ops": 3, "magnitude": 15}),
        ("TrivialAugmentWide",),
        ("AutoAugment",),
        ("TimmAugment", {"config": "rand-m9-n3-p1-inc1"}),
        ("TFRandAugment", {"magnitude": 5}),
    ],
}
PLAIN = {
    "levels": [
        ("Identity",),
        ("Brightness", {"factor": 0.6}),
        ("Contrast", {"factor": 0.5}),
        ("Color", {"factor": 2.5}),
        ("Sharpness", {"factor": 5}),
        ("Hue", {"turns": 0.3}),
        ("Gamma", {"gamma": 0.5}),
        ("Posterize", {"bits": 2}),
        ("Solarize", {"threshold": 200}),
        ("SolarizeAdd", {"amount": 80}),
        ("Invert",),
        ("AutoContrast",),
        ("Equalize",),
        ("CLAHE", {"clip_limit": (4, 4), "p": 1}),
        ("ColorJitter", {"brightness": 0.4, "contrast": 0.4, "saturation": 0.4, "hue": 0.1}),
        ("RandomPhotometricDistort", {"p": 1}),
        ("RandomBrightnessContrast", {"brightness_limit": 0.4, "p": 1}),
        ("RandomPosterize", {"bits": 3, "p": 1}),
        ("RandomSolarize", {"threshold": 128, "p": 1}),
        ("RandomInvert", {"p": 1}),
        ("RandomAutocontrast", {"p": 1}),
        ("RandomEqualize", {"p": 1}),
        ("RandomAdjustSharpness", {"sharpness_factor": 0, "p": 1}),
        ("RandomChannelPermutation",),
    ],
    "others": [
        ("Identity",),
        ("Grayscale",),
        ("RandomGrayscale", {"p": 1}),
        ("RGB",),
        ("GaussianBlur", {"kernel_size": 23, "sigma": 3}),
        ("MotionBlur", {"blur_limit": (21, 21), "p": 1}),
        ("GaussianNoise", {"sigma": 0.1}),
        ("JPEG", {"quality": 5}),
        ("AugMix", {"severity": 8}),
        ("ToTensor",),
        ("Normalize", {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}),
        ("MixUp", {"alpha": 8, "num_classes": 3}),
        ("CutMix", {"num_classes": 3}),
        ("Mosaic", {"num_classes": 3}),
    ],
}
SHEETS = WITH_TARGETS | PLAIN
GREEN, YELLOW, RED, BLUE = (0, 230, 90), (255, 225, 0), (255, 40, 40), (40, 160, 255)


def portrait_targets(portrait):
    """The face as a mask and a box, the cap's badge as a second box, and her left and right eye."""
    mask = Image.new("L", portrait.shape[1::-1])
    ImageDraw.Draw(mask).ellipse((64, 52, 133, 126), 1)
    boxes, eyes = [[64, 52, 134, 127], [82, 9, 116, 38]], [[113, 71], [84, 72]]
    return {"mask": mask, "boxes": boxes, "keypoints": eyes, "keypoint_pairs": [(0, 1)]}


def marked(picture, mask, boxes, keypoints):
    canvas = Image.fromarray(picture)
    canvas.paste(GREEN, mask=Image.fromarray(255 * mask).filter(ImageFilter.FIND_EDGES))
    pen = ImageDraw.Draw(canvas)
    for left, top, right, bottom in boxes.tolist():
        pen.rectangle((left, top, max(right - 1, left), max(bottom - 1, top)), outline=YELLOW)
    for (x, y, visible), colour in zip(keypoints.tolist(), (RED, BLUE), strict=True):
        if visible:
            pen.ellipse((x - 2.5, y - 2.5, x + 2.5, y + 2.5), colour)
    return np.asarray(canvas)


def tile(sheet, photos, name, arguments=None):
    arguments = arguments or {}
    op, notes = getattr(image, name)(**arguments), []
    portrait, temple, flower = photos
    if sheet in WITH_TARGETS:
        result = marked(*op(portrait, SEED, **portrait_targets(portrait)))
        notes = [f"gives {result.shape[1]} x {result.shape[0]}"] * (result.shape != portrait.shape)
    elif op.mixes:
        squares = [image.Resize((SIDE, SIDE))(photo) for photo in (flower, portrait, temple)]
        results, labels = op.batch(squares, SEED, labels=[0, 1, 2])
        result, notes = results[0], ["label " + ", ".join(f"{share:.2f}" for share in labels[0])]
    elif name in ("ToTensor", "Normalize"):
        floats = vc.Compose([image.ToTensor(), *[op] * (name == "Normalize")])(flower).transpose(1, 2, 0)
        result = (255 * (floats - floats.min()) / np.ptp(floats)).astype(np.uint8)
        notes = [f"floats from {floats.min():.2f} to {floats.max():.2f}"]
    else:
        result = op(temple if sheet == "levels" else flower, SEED)
    given = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    # On a mat of its own, so that a smaller result looks smaller.
    matted = image.PadIfNeeded(SIDE, SIDE, fill=236)(result)
    return Tile.of(matted, [f"{name}({given})", *notes])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    portrait, temple, flower = map(image.read, sample_photos())
    square = vc.Compose([image.Resize(SIDE), image.CenterCrop(SIDE)])
    # Faded, or the ops that stretch the levels would have nothing to show.
    faded = image.Contrast(0.7)(square(temple))
    photos = image.Resize(None, max_size=SIDE)(portrait), faded, square(flower)
    for sheet, entries in SHEETS.items():
        tiles = [tile(sheet, photos, *entry) for entry in entries]
        title = "Photos: " + " | ".join(sample_photos().values())
        lay_out([tiles], title).save(folder / f"gallery-{sheet}.jpg", quality=80, optimize=True)


if __name__ == "__main__":
    main()
