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
        *(PLAIN.replace(".", ",").replace(" ", between) for between in (";", " ; ", "\t")),
        '"1";"-2";"3,5"\r\n;;\r\n"4,0E-03";"5";"1200,000"\r\n',
        "#########\n### Plate 7 ###\n#DATA\n#1,2,3\n" + COMMAS + "####\n",
        "Plate - A\n*****\nx    y    z\n---  ---  ---\n" + PLAIN,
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
        ("1,5;2\n3.5;4\n", 'line 1: "1,5" has a comma, but "3.5" in line 2 has a point'),
        ("1.234,5;2\n", 'line 1: "1.234,5" is not'),
        ("1,500\t2,000\n900\t3,250\n", 'line 1: the comma in "1,500" may mark decimals or thousands'),
        ("1,5;2,5\n3,5;\n", "line 2: it has 1 numbers"),
        ("1,5\t2,5\n3,5\n", "line 2: .* decimal commas"),
        ("3,5\n1,5\t2,5\n", "line 2: .* decimal commas"),
        ("1,25\n2,05\n", 'line 2: "2,05" looks like one number'),
        ("1 500\t2 250\n1 750\t2 500\n", 'line 1: "1 500" .* spaces between the thousands'),
        ("900\t950\n1 500,5\t800\n", 'line 2: "1 500,5" .* thousands'),
        ("1 500  2 000\n", 'line 1: "2 000" looks like one number'),
        ("a,b,c\n1,2,\n3,4,\n", "line 2: a cell is empty"),
        ("1 2 #N/A\n3 4 #N/A\n", 'line 1: "#N/A"'),
        ("1\t####\n3\t####\n", 'line 1: "####"'),
        ("1\n####\n3\n", 'line 2: "####"'),
        ("#NV\n2\n3\n", 'line 1: "#NV"'),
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


@pytest.mark.parametrize("between", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    "mark",
    ["#NV", "####", "-", "#WERT!", "#¡VALOR!", "#FEIL", "NA", "?", "null", "*****", "#Num!", "#Div/0!", "#Error"],
)
def test_a_row_with_missing_values_is_refused_wherever_it_is(read, between, mark):
    for cells in ([mark, "4"], ["4", mark], [mark, mark]):
        for line in range(3):
            rows = [["1.5", "2"], ["3", "4.5"]]
            rows.insert(line, cells)
            with pytest.raises(st.ArgumentError, match=r"line \d"):
                read("".join(between.join(row) + "\n" for row in rows))


@pytest.mark.parametrize("between", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    ("header", "index"),
    [(["", "a", "b"], 0), (["", "0", "1"], 0), (["a", "b"], 1), (["index", "a", "b"], 0), (["0", "1"], None), ([], 0)],
)
def test_the_index_or_the_header_of_a_data_frame_is_not_taken_for_data(read, between, header, index):
    rows = [header, *(([] if index is None else [str(index + n)]) + ["1.5", "2.0"] for n in range(3))]
    with pytest.raises(st.ArgumentError, match=r"line \d.*(index|header|the first row has)"):
        read("".join(between.join(row) + "\n" for row in rows))


@pytest.mark.filterwarnings("error")
def test_a_column_that_counts_is_data_if_the_file_says_so_and_is_doubted_if_not(read):
    rows, values = "0,1.5\n1,2.5\n2,3.5\n", [[0, 1.5], [1, 2.5], [2, 3.5]]
    with pytest.warns(st.InputWarning, match="counts the rows"):
        assert read(rows).tolist() == values
    for text, doubt in (("0,1,2\n5,7,9\n", "counts the columns"), ("1,5\n2,25\n", "decimal commas")):
        with pytest.warns(st.InputWarning, match=doubt):
            assert len(read(text)) == 2
    assert read("step,u\n" + rows).tolist() == read("# 3 2\n" + rows).tolist() == values
    assert read("# 2 2\n0 1\n0.5 1.5\n").tolist() == [[0, 1], [0.5, 1.5]]


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 1), (300, 211)])
def test_what_numpy_saves_comes_back_exactly(tmp_path, shape):
    values = np.random.default_rng(3).standard_normal(shape)
    np.savetxt(tmp_path / "grid", values, delimiter=",")
    np.testing.assert_array_equal(st.read_table(tmp_path / "grid"), values)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(st.FileError, match=path.name):
            st.read_table(path)


@pytest.mark.parametrize("title", ["Velocity model\n", "sep=;\n", "Sheet1\n\n"])
@pytest.mark.parametrize(
    ("rows", "cause"), [("0;1;2\n1.5;2.5;3.5\n", "as a header does"), ("0;1.5;2.5\n1;3.5;4.5\n", "as an index does")]
)
def test_a_plain_title_excuses_neither_a_header_nor_an_index(read, title, rows, cause):
    with pytest.raises(st.ArgumentError, match=cause):
        read(title + rows)


@pytest.mark.parametrize(
    "text",
    [
        '"1" 1.5 2.5\n"2" 3 4.5\n',
        "a,b,c\n2,7.5,8.5,9.5\n3,1.25,2.5,3.75\n",
        "a,b\n9,7.5,8.5\n4,1.25,2.5\n",
        "     a    b\n2  7.5  8.5\n3  1.2  2.5\n",
        "index,a\n2,7.5\n3,1.25\n",
    ],
)
def test_an_index_that_starts_anywhere_is_refused_if_its_quotes_or_the_title_show_it(read, text):
    with pytest.raises(st.ArgumentError, match="as an index does"):
        read(text)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "shape", "doubt"),
    [
        ("1,1.5,2.5\n2,3.5,4.5\n", (2, 3), "an index"),
        ("7,1.5,2.5\n8,3.5,4.5\n", (2, 3), "an index"),
        ("1 7 9\n2 5 3\n3 8 8\n", (3, 3), "an index"),
        ("a b\n9 7.5 8.5\n4 1.25 2.5\n", (2, 3), "an index"),
        ("0,1.5,2.5\n", (1, 3), "an index"),
        ("Sheet1\n0,1500.5\n1,1600.5\n", (2, 2), "an index"),
        ("Time series\n0,0.5\n1,0.7\n", (2, 2), "an index"),
        ("Time series\n0 5 7\n1 3 4\n", (2, 3), "an index"),
        ("t,u\n0,1\n0.1,0.9\n", (2, 2), "a header"),
        ("1,5E-03\n4,25E-03\n", (2, 2), "could be one"),
        ("1,500.5\n1,750.25\n", (2, 2), "could be one"),
        ("1.500,5\n1.750,25\n", (2, 2), "could be one"),
        ("Geschwindigkeit, m/s\n1500,5\n1600,25\n", (2, 2), "could be one"),
    ],
)
def test_a_doubtful_shape_is_read_with_a_warning_that_a_comment_silences(read, text, shape, doubt):
    with pytest.warns(st.InputWarning, match=doubt):
        assert read(text).shape == shape
    assert read(f"# {shape[0]} {shape[1]}\n{text}").shape == shape


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("##########\n# wavelet\n##########\n0.1\n0.2\n", [[0.1], [0.2]]),
        ("0.1\r\n#####\r\n#tail\r\n#####\r\n0.2", [[0.1], [0.2]]),
        ("#NX 3\n#DT 0.004\n1.5 2.5\n", [[1.5, 2.5]]),
        ("#Error bars follow\n#Careful! In feet\n1.5 2.5 #why?\n", [[1.5, 2.5]]),
        ("step,u,v\nin SI units\n0,1.5,2.5\n1,3.5,4.5\n", [[0, 1.5, 2.5], [1, 3.5, 4.5]]),
        ("Velocity model\n1500 1600 1700\n1550 1650 1750\n", [[1500, 1600, 1700], [1550, 1650, 1750]]),
    ],
)
def test_banners_settings_and_titles_are_no_rows(read, text, values):
    assert read(text).tolist() == values


@pytest.mark.parametrize("line", range(3))
@pytest.mark.parametrize("cell", ['""', "#Num!", "#Div/0!", "#Error", "#Name?", "#Fehler", "#DIV/0", "#NEDOSTUPNÝ"])
def test_a_missing_value_in_a_single_column_is_refused(read, cell, line):
    rows = ["1.5", "2.5"]
    rows.insert(line, cell)
    with pytest.raises(st.ArgumentError, match=f"line {line + 1}"):
        read("\n".join(rows))
