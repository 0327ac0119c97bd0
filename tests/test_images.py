import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin
from torchvision import transforms

from onepix_core import OnepixError, load_image
from onepix_core.images.gallery import cifar_sample, photographs
from onepix_core.images.resizing import Resize

UPRIGHT = np.kron(
    [[[255, 0, 0], [0, 255, 0], [0, 0, 255]], [[0, 0, 0], [128, 128, 128], [255, 255, 0]]], np.ones((16, 16, 1))
).astype(np.uint8)


def saved(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def assert_looks_upright(image, tolerance=6):
    assert (image.shape, image.dtype) == (UPRIGHT.shape, np.uint8)
    assert np.abs(image.astype(int) - UPRIGHT)[8::16, 8::16].max() <= tolerance


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM"])
def test_any_format_loads_under_any_extension(kind, tmp_path):
    path = tmp_path / "фото 1.jpg"
    path.write_bytes(saved(Image.fromarray(UPRIGHT), kind, quality=95))
    assert_looks_upright(load_image(path))


STORED_AS = {
    2: np.fliplr,
    3: lambda image: np.rot90(image, 2),
    4: np.flipud,
    5: lambda image: image.transpose(1, 0, 2),
    6: np.rot90,
    7: lambda image: np.rot90(image, 2).transpose(1, 0, 2),
    8: lambda image: np.rot90(image, -1),
}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_exif_turns_are_applied(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert_looks_upright(
        load_image(saved(Image.fromarray(STORED_AS[orientation](UPRIGHT)), kind, exif=exif, quality=95))
    )


def test_heic_from_a_phone_held_upright(tmp_path):
    import pillow_heif  # pi-heif cannot write

    exif = Image.Exif()
    exif[0x0112] = 6
    pillow_heif.from_pillow(Image.fromarray(np.rot90(UPRIGHT))).save(
        tmp_path / "a.jpg", exif=exif.tobytes(), quality=95
    )
    assert_looks_upright(load_image(tmp_path / "a.jpg"))


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "PPM"])
def test_sixteen_bit_grey_is_scaled_not_clipped(kind):
    levels = np.array([[0, 64, 128, 255]], np.uint16)
    assert load_image(saved(Image.fromarray(levels * 257), kind))[..., 1].tolist() == levels.tolist()


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk(kind):
    assert_looks_upright(load_image(saved(Image.fromarray(UPRIGHT).convert("CMYK"), kind, quality=95)))


def test_transparency_shows_white():
    rgba = Image.fromarray(np.array([[[255, 0, 0, 255], [0, 0, 0, 0], [0, 0, 0, 128]]], np.uint8))
    assert load_image(saved(rgba, "PNG")).tolist() == [[[255, 0, 0], [255, 255, 255], [127, 127, 127]]]
    for mode, kind in (("P", "PNG"), ("P", "GIF"), ("L", "PNG")):
        assert load_image(saved(Image.new(mode, (1, 1)), kind, transparency=0)).tolist() == [[[255, 255, 255]]]


def swapped_profile():
    """sRGB with its red and blue primaries exchanged, under another name."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    return profile.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    assert_looks_upright(load_image(saved(Image.fromarray(UPRIGHT[..., ::-1]), "PNG", icc_profile=swapped_profile())))
    assert_looks_upright(load_image(saved(Image.fromarray(UPRIGHT), "PNG", icc_profile=b"broken")), tolerance=0)


def png_claiming(width, height):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + chunk(b"IDAT", b"")
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"", "not a picture"),
        (lambda: b"%PDF-1.7 hello", "not a picture"),
        (lambda: photographs()["koala"].path.read_bytes()[:9000], "damaged"),
        (lambda: png_claiming(11_000, 11_000), "120 megapixels"),
        (lambda: png_claiming(90_000, 90_000), "120 megapixels"),
        (lambda: bytes(51 * 2**20), "50 MB"),
        (lambda: "no-such-file.png", "cannot be opened"),
    ],
)
def test_what_is_no_picture_gets_a_plain_message(make, message):
    with pytest.raises(OnepixError, match=message):
        load_image(make())


@pytest.mark.parametrize("name", ["koala", "rocket", "macaw", "hens"])
def test_fitting_matches_torchvision(name):
    image = load_image(photographs()[name].path)
    expected = transforms.CenterCrop(224)(transforms.Resize(256)(Image.fromarray(image)))
    assert np.abs(Resize((224, 224), 0.875, "bilinear")(image) - np.array(expected).astype(int)).max() <= 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (700, 3), (24, 41)])
def test_any_shape_fits_and_a_fitted_image_is_left_alone(shape):
    fit = Resize((24, 40), 0.9)
    fitted = fit(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
    assert fitted.shape == (24, 40, 3)
    assert np.array_equal(fit(fitted), fitted)


def test_every_bundled_picture_is_credited_and_loads():
    samples = photographs() | cifar_sample()
    assert len(photographs()) == len(list(photographs()["koala"].path.parent.glob("*.jpg")))
    assert all(sample.credit and load_image(sample.path).ndim == 3 for sample in samples.values())


def exif_with(*tags):
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in ((0x0112, 3, 1, b"\x06"), *tags))
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, 1 + len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "tags",
    [[(0x0128, 7, 1, b"\x02")], [(0x011A, 2, 3, b"72")], [(0x011A, 2, 2, b"7"), (0x0128, 3, 1, b"\x02")]],
)
def test_a_mistyped_tag_does_not_stop_the_turn(kind, tags):
    assert_looks_upright(load_image(saved(Image.fromarray(np.rot90(UPRIGHT)), kind, exif=exif_with(*tags), quality=95)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("garbage", [b"garbage!" * 9, b"II*\0", b"MM\0*\xff\xff\xff\xff"])
def test_garbage_exif_is_ignored(kind, garbage):
    assert_looks_upright(load_image(saved(Image.fromarray(UPRIGHT), kind, exif=b"Exif\0\0" + garbage, quality=95)))


def test_an_avif_with_garbage_exif_is_still_turned():
    whole = saved(Image.fromarray(np.rot90(UPRIGHT)), "AVIF", exif=exif_with((0x0128, 3, 1, b"\x02")), quality=95)
    assert_looks_upright(load_image(whole.replace(b"II*\0", b"junk").replace(b"MM\0*", b"junk")))


def test_a_large_xmp_block_is_no_damage():
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", "<rdf:li>ancestor</rdf:li>" * 200_000, zip=True)
    assert_looks_upright(load_image(saved(Image.fromarray(UPRIGHT), "PNG", pnginfo=text)), tolerance=0)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_part_of_the_picture(options):
    whole = saved(Image.fromarray(load_image(photographs()["koala"].path)).resize((64, 48)), "JPEG", **options)
    assert np.array_equal(load_image(whole[:-2]), load_image(whole))
    for length in range(len(whole) - 200, len(whole) - 20):
        with pytest.raises(OnepixError, match="damaged"):
            load_image(whole[:length])


GREYS = np.array([[0, 64, 128, 255]])


@pytest.mark.parametrize(
    ("values", "photometric"),
    [
        (((255 - GREYS) * 257).astype("<u2"), "miniswhite"),
        (((255 - GREYS) * 257).astype(">u2"), "miniswhite"),
        ((1 - GREYS / 255).astype("f4"), "miniswhite"),
        *(((GREYS * step).astype("f4"), "minisblack") for step in (1 / 255, 1, 257, 12.5)),
        ((GREYS / 127.5 - 1).astype("f4"), "minisblack"),
        *(((GREYS * step).astype("i4"), "minisblack") for step in (1, 257, 8_421_504)),
        ((GREYS * 16_843_009).astype("u4"), "minisblack"),
        ((GREYS * 257 - 32768).astype("i2"), "minisblack"),
    ],
)
def test_deep_tiffs_keep_their_greys(values, photometric, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", values, photometric=photometric)
    assert load_image(tmp_path / "a.tif")[..., 0].tolist() == GREYS.tolist()


def test_display_p3_named_by_an_nclx_tag_is_converted_and_hdr_is_refused(tmp_path):
    import pillow_heif

    red = Image.new("RGB", (64, 64), (234, 51, 35))  # sRGB's pure red, in Display P3
    pillow_heif.from_pillow(red).save(tmp_path / "a.heic", quality=95, color_primaries=12, transfer_characteristics=13)
    avif = saved(red, "AVIF", quality=95).replace(b"colrnclx\0\x01", b"colrnclx\0\x0c")
    for source in (tmp_path / "a.heic", avif):
        assert load_image(source)[32, 32].tolist() == pytest.approx([255, 0, 0], abs=8)
    pillow_heif.from_pillow(red).save(tmp_path / "a.heic", color_primaries=9, transfer_characteristics=16)
    with pytest.raises(OnepixError, match="HDR"):
        load_image(tmp_path / "a.heic")
