# ruff: noqa: RUF001
from functools import partial

import pytest

from onepix_core import OnepixError, audit, load_model
from onepix_core.images import label_table
from onepix_core.images.collection import Collection, Subject, find_images
from onepix_core.images.folder_labels import label_from_folders
from onepix_core.images.label_table import label_from_table
from onepix_core.models.class_names import class_for_label, imagenet_labels, is_class
from tests.toys import constant, grey, toy, write_images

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


KNOWN = partial(is_class, toy(constant, labels=["cat", "dog", "frog", "deer"]))


@pytest.mark.parametrize(
    ("table", "labels"),
    [
        ("image,fold,breed\na.png,1,pug\nb.png,0,manx\n", ["pug", "manx"]),
        (",image,breed\n0,a.png,pug\n1,b.png,manx\n", ["pug", "manx"]),
        ("image,prediction,breed\na.png,dog,pug\nb.png,cat,manx\n", ["pug", "manx"]),
        ("image,camera,kind\na.png,1,dog\nb.png,0,cat\n", ["dog", "cat"]),
        ("image,class_id,source\na.png,1,web\nb.png,0,own\n", ["1", "0"]),
        ("image,camera,breed\na.png,1,pug\nb.png,0,manx\n", "which column"),
        ("a.png,1,pug\nb.png,1,manx\n", "which column"),
        ("image,fold\na.png,1\nb.png,0\n", "which column"),
        ("a.png,Кот\nb.png,Пес\n", "save it as CSV UTF-8"),
    ],
)
def test_a_column_is_not_the_labels_just_because_its_numbers_fit(table, labels, tmp_path):
    images = find_images(write_images(tmp_path, {"a.png": b"", "b.png": b"", "t.csv": table.encode("cp1251")}))
    if isinstance(labels, str):
        with pytest.raises(OnepixError, match=labels):
            label_from_table(images, tmp_path / "t.csv", KNOWN)
    else:
        assert [each.label for each in label_from_table(images, tmp_path / "t.csv", KNOWN).subjects] == labels


@pytest.mark.parametrize(
    "labels",
    [
        {"2024/03": None, "2024/11/02": None, "2023/1": None},
        {"2024-03-01 Rome": None, "20240302": None},
        {"DCIM/100APPLE": None, "DCIM/Screenshots": None},
        {"100CANON": None, "101CANON": None},
        {"holiday": None},
        {"2024/0": "0", "2024/3": "3"},
        {"2024/03/cat": "cat", "dog/2024/01": "dog", "DCIM/frog": "frog"},
        {"cats": "cats"},
        {"pug": "pug", "manx": "manx"},
    ],
)
def test_dates_and_a_cameras_folders_are_no_labels(labels, tmp_path):
    found = label_from_folders(find_images(write_images(tmp_path, {f"{name}/a.png": b"" for name in labels})), KNOWN)
    assert {subject.name.removesuffix("/a.png"): subject.label for subject in found.subjects} == labels


@pytest.mark.parametrize("names", [("1/a.png", "2/a.png", "3/a.png"), ("1/a.png", "1/b.png", "2/a.png")])
def test_labels_that_count_from_one_are_refused_with_that_cause(names, tmp_path):
    with pytest.raises(OnepixError, match="count from 1"):
        audit(toy(constant), write_images(tmp_path / "in", dict.fromkeys(names, grey())), out=tmp_path / "o", workers=1)


def test_a_link_does_not_hide_the_folder_that_it_points_to(tmp_path):
    write_images(tmp_path, {"in/cat/a.png": b"", "elsewhere/b.png": b""})
    for link, target in {"best": "cat", "dog": "../elsewhere", "cat/loop": ".."}.items():
        (tmp_path / "in" / link).symlink_to(target)
    assert [subject.name for subject in find_images(tmp_path / "in").subjects] == ["cat/a.png", "dog/b.png"]


def test_repeated_base_names_take_work_in_step_with_their_number(tmp_path, monkeypatch):
    calls, parts = [], label_table._parts
    monkeypatch.setattr(label_table, "_parts", lambda name: calls.append(name) or parts(name))
    images = Collection([Subject(f"{number}/a.png", tmp_path) for number in range(200)])
    (tmp_path / "t.csv").write_text("".join(f"old/{number}/a.png,cat\n" for number in range(400)))
    found = label_from_table(images, tmp_path / "t.csv", KNOWN)
    assert (len(found.subjects), len(found.skipped)) == (200, 200)
    assert len(calls) < 50 * 400


def names_from(content, folder):
    (folder / "names").write_bytes(content)
    (folder / "f.py").write_text(
        "from torch import nn\ndef make(): return nn.Sequential(nn.Flatten(), nn.Linear(48, 3))"
    )
    return load_model(f"{folder}/f.py:make", labels=folder / "names", input_size=4, mean=[0] * 3, std=[1] * 3).labels


@pytest.mark.parametrize(
    "text",
    [
        "Кот\r\nПес\r\nred deer\r\n\r\n",
        "Кот;Пес;red deer",
        '"Кот", "Пес", "red deer"',
        "'Кот',\n'Пес',\n'red deer',\n",
        '[\n "\\u041aот",\n "Пес",\n "red deer"\n]',
        "['Кот', 'Пес', 'red deer']",
        '{"id2label": {"2": "red deer", "0": "Кот", "1": "Пес"}}',
        "{'Пес': 1, 'Кот': 0, 'red deer': 2}",
        "2,red deer\n0,Кот\n1,Пес\n",
        'id;name\n1;"Кот"\n2;"Пес"\n3;"red deer"\n',
        "My classes\n\nid,name\n0.0,Кот\n,\n1.0,Пес\n2.0,red deer\n",
        '```json\n["Кот", "Пес", "red deer"]\n```',
        "0 Кот\n1 Пес\n2 red deer\n",
        "Пес\t1\nКот\t0\nred deer\t2\n",
    ],
)
def test_class_names_as_people_keep_them(text, tmp_path):
    assert names_from(text.encode("utf-8-sig"), tmp_path) == ("Кот", "Пес", "red deer")


@pytest.mark.parametrize(
    "names", [("20 km/h", "30 km/h", "50 km/h"), ("1 euro", "2 euro", "3 euro"), ("3", "1.5", "2")]
)
def test_a_number_that_is_part_of_a_name_stays(names, tmp_path):
    assert names_from("\n".join(names).encode("utf-16"), tmp_path) == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name,note\n0,a,x\n1,b,x\n2,c,x", "two columns"),
        ("Кот\nПес\nЛось", "save it as UTF-8"),
        ("0,a\n1,b\n4,deer", "skip or repeat"),
        ('[{"a": 1}]', "one name a line"),
    ],
)
def test_unclear_class_names_get_their_cause(text, message, tmp_path):
    with pytest.raises(OnepixError, match=message):
        names_from(text.encode("cp1251"), tmp_path)
