import pytest

from onepix_core import OnepixError
from onepix_core.images.collection import find_images, label_from_folders
from onepix_core.images.label_table import label_from_table
from onepix_core.models.class_names import class_for_label, imagenet_labels
from tests.toys import constant, toy, write_images

TRUTH = {"1.png": "cat", "pets/Café.JPG": "dog", "x, y.png": "cat"}
ROWS = '1.png,cat\npets/Café.JPG,dog\n"x, y.png",cat\n'


def read(tmp_path, content):
    write_images(tmp_path, dict.fromkeys(TRUTH, b"") | {"t.csv": content})
    return label_from_table(find_images(tmp_path), tmp_path / "t.csv", {"cat", "dog"}.__contains__)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "image,label\r\n" + ROWS.replace("\n", "\r\n"),
        "My pets,\n\nFile name,Class\n" + ROWS + ",\n,\n",
        "sep=;\nDatei;Art\n1.png;cat\npets\\Café.JPG;dog\nx, y.png;cat\n",
        "label\tfile\ncat \t 1.PNG\ndog\tcafé.jpg\ncat\tx, y.png\n",
        ',file,note,kind\n0,1.png,a,cat\n1,C:\\me\\pets\\Café.JPG,b,dog\n2,"x, y.png",c,cat\n',
        'id,guess,label\n1,dog,cat\nCafé,cat,dog\n"x, y",dog,cat\n',
    ],
)
def test_tables_as_people_save_them_give_the_same_labels(text, encoding, tmp_path):
    found = read(tmp_path, text.encode(encoding))
    assert ({subject.name: subject.label for subject in found.subjects}, found.skipped) == (TRUTH, [])


def test_what_does_not_pair_up_is_listed(tmp_path):
    found = read(tmp_path, "gone.png,cat\n1.png,cat\n1.png,dog\npets/Café.JPG,dog\n".encode())
    assert [subject.name for subject in found.subjects] == ["pets/Café.JPG"]
    assert dict(found.skipped) == {
        "gone.png": "The name on line 1 of the table is no image in the folder.",
        "1.png": "The table gives it several labels: cat, dog.",
        "x, y.png": "The table gives it no label.",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"file,a,b\n1.png,cat,dog\n", "which column"),
        (b"1.png\n", "which column"),
        (b"", "No column"),
        (b"other.png,cat\n", "No column"),
        (b"PK\x03\x04\x00\x00\x81\x8d", "save it as CSV"),
    ],
)
def test_an_unclear_table_gets_its_cause(content, message, tmp_path):
    with pytest.raises(OnepixError, match=message):
        read(tmp_path, content)


def test_wordnet_ids_synonyms_and_spreadsheet_numbers():
    imagenet, own = toy(constant, labels=imagenet_labels()), toy(constant, labels=["dog", "Tabby", "cat"])
    labels = ("n01440764", "N02123045", "Tabby_Cat", "n03126707", "281.0")
    assert [class_for_label(imagenet, label) for label in labels] == [0, 281, 281, 517, 281]
    assert class_for_label(own, "n02123045") == 1
    with pytest.raises(OnepixError, match="no class called"):
        class_for_label(own, "n01440764")


def test_where_the_names_are_numbers_a_number_is_never_an_index():
    model = toy(constant, labels=["1.0", "2.0", "3.0"])
    assert [class_for_label(model, label) for label in ("1", "2.0", "03")] == [0, 1, 2]
    with pytest.raises(OnepixError, match="no class called '0'"):
        class_for_label(model, "0")


def test_an_index_column_is_not_taken_for_the_files_and_rows_without_files_are_listed(tmp_path):
    table = b",id,guess,label\n0,7,cat,cat\n1,2,cat,dog\n2,1,dog,cat\n"
    write_images(tmp_path, {"1.png": b"", "2.png": b"", "t.csv": table})
    found = label_from_table(find_images(tmp_path), tmp_path / "t.csv", {"cat", "dog"}.__contains__)
    assert ([subject.label for subject in found.subjects], list(dict(found.skipped))) == (["cat", "dog"], ["7"])


def test_the_class_folder_counts_wherever_it_is_on_the_path(tmp_path):
    names = ("a.png", "cat/dog/a.png", "dog/1/a.png", "train/cat/images/a.png", "unicorn/1/a.png")
    images = find_images(write_images(tmp_path, dict.fromkeys(names, b"")))
    found = label_from_folders(images, {"cat", "dog", "1"}.__contains__)
    assert [subject.label for subject in found.subjects] == [None, "dog", "cat", "unicorn"]
    assert list(dict(found.skipped)) == ["cat/dog/a.png"]
