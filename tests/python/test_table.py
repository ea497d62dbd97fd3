"""Text grids as people save them."""

import numpy as np
import pytest

import libstencil as st

VALUES = [[1, -2, 3.5], [4e-3, 5, 1200]]
PLAIN = "1 -2 3.5\n4e-3 5 1200\n"
COMMAS = PLAIN.replace(" ", ",")


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "grid").write_bytes(text.encode() if isinstance(text, str) else text)
        return st.read_table(tmp_path / "grid")

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.strip(),
        *(PLAIN.replace(" ", between) for between in (",", ", ", " , ", ";", "\t", "   ", ",\t")),
        *(COMMAS.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,\n", " \n \t\n", "  # a note\n")),
        "\ufeff" + COMMAS,
        "\ufeff# 2 3\r\n" + PLAIN,
        "Température of plate 7\n\n" + PLAIN,
        "Plate,,\nx,y,z\n" + COMMAS,
        PLAIN.replace("3.5", "3.5 #note").replace("1200", "1200#"),
        "\t1 -2\t3.5\n\t4e-3  5\t\t1200\n",
        "#X,Y,Z\n" + COMMAS,
        '"# 2 3",,\n' + COMMAS,
        "# 1 2 3\n# run 12\n" + PLAIN,
        '"1","-2","3.5"\n"4E-03","+5","1200."\n',
        "   1   -2  3.5\n .004    5 1200\n",
    ],
)
def test_each_form_gives_the_same_numbers(read, text):
    assert read(text).tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no line of numbers"),
        ("x,y\n", "no line of numbers"),
        (PLAIN.replace("3.5", "3,5"), 'line 1: "3,5" is not'),
        ("1,5;2\n3,5;4\n", 'line 1: "1,5" is not .* a decimal point'),
        ("1,5\t2,5\n", 'line 1: "1,5" is not'),
        (PLAIN.replace("1200", "1,200"), 'line 2: "1,200" is not'),
        (PLAIN.replace("-2", "\N{MINUS SIGN}2"), 'line 1: .*2" is not'),
        (PLAIN.replace("-2", "n/a"), 'line 1: "n/a" .* start it with #'),
        (COMMAS.replace("1200", "#N/A"), 'line 2: "#N/A"'),
        ("#DIV/0!" + COMMAS[1:], 'line 1: "#DIV/0!"'),
        (COMMAS + "#N/A,1,2", 'line 3: "#N/A"'),
        ("1\t\t3\n4\t\t6\n", "line 1: a cell is empty"),
        ("1\t2\t\n\t5\t6\n", "line 2: a cell is empty"),
        ('"1,5","2,5"\n', 'line 1: "1,5" is not'),
        ("\N{MINUS SIGN}1 \N{MINUS SIGN}2\n3 4\n", "line 1: "),
        ("NA,NA\n1,2\n", 'line 1: "NA"'),
        ("about " + COMMAS, 'line 1: "about 1"'),
        (PLAIN.replace("-2", "nan"), 'line 1: "nan" is not a finite'),
        (PLAIN.replace("1200", "1e999"), '"1e999" is not a finite'),
        (COMMAS.replace(",5,", ",,"), "line 2: a cell is empty"),
        (",0,1,2\n0,1,2,3\n", "line 1: a cell is empty"),
        ("a,1,2\nb,3,4\n", 'line 1: "a" is not'),
        (PLAIN + "7 8\n", "line 3: it has 2 numbers, but the first row has 3"),
        (PLAIN + "The end\n", 'line 3: "The"'),
        ("# 3 2\n" + PLAIN, "says 3 x 2 values, but holds 2 x 3"),
        (PLAIN.encode("utf-16"), "UTF-16"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_line(read, text, cause):
    with pytest.raises(st.ArgumentError, match=cause):
        read(text)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 1), (300, 211)])
def test_what_numpy_saves_comes_back_exactly(tmp_path, shape):
    values = np.random.default_rng(3).standard_normal(shape)
    np.savetxt(tmp_path / "grid", values, delimiter=",")
    np.testing.assert_array_equal(st.read_table(tmp_path / "grid"), values)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(st.FileError, match=path.name):
            st.read_table(path)
