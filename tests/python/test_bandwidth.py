"""The bandwidth tool's coverage and its files. Its figures are no test's matter."""

import csv

import pytest

from libstencil import bandwidth


@pytest.mark.full
def test_the_tool_measures_every_setting_and_writes_its_files(tmp_path, capsys):
    bandwidth.main(["--largest", "1", "--csv", str(tmp_path / "rates.csv"), "--plot", str(tmp_path / "rates.png")])
    rows = list(csv.DictReader((tmp_path / "rates.csv").read_text().splitlines()))
    for traffic in "read", "write", "copy":
        for storage in "buffer", "image":
            chosen = [row for row in rows if (row["traffic"], row["storage"]) == (traffic, storage)]
            assert {int(row["item_bytes"]) for row in chosen} == {4, 8, 16, 32, 64}
            assert {int(row["group"]) for row in chosen} == {2**bits for bits in range(4, 11)}
            assert {int(row["size"]) for row in chosen} == {2**16, 2**18, 2**20}
    assert "download, pinned" in capsys.readouterr().out
    assert (tmp_path / "rates.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "settings",
    [
        {"traffic": "read", "item_bytes": 4},
        {"storage": "image", "item_bytes": 64},
        {"traffic": "upload"},
        {"traffic": "download", "pinned": True},
    ],
    ids=str,
)
def test_each_kind_of_traffic_has_a_rate(settings):
    assert 0 < bandwidth.measure(bandwidth.Probe(size=1 << 16, **settings)) < float("inf")


def test_the_table_gives_the_best_rate_at_the_largest_size():
    probe = bandwidth.Probe
    rows = [(probe(), 2e9), (probe(size=1 << 16), 9e9), (probe(group=64), 3e9), (probe(item_bytes=4), None)]
    lines = [line.split() for line in bandwidth.table(rows).splitlines() if line.startswith("buffer copy")]
    assert [line[2:] for line in lines] == [["3.0"], ["3.0", "2.0"], ["9.0", "3.0"]]


@pytest.mark.parametrize("settings", [{"size": 1000}, {"group": 48}, {"item_bytes": 128}, {"traffic": "swap"}], ids=str)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=str(*settings.values())):
        bandwidth.measure(bandwidth.Probe(**settings))
