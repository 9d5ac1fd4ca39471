"""Text stays text, and whatever is skipped or merged is named."""

from pathlib import Path

import openpyxl
import pytest

import playout
from playout.experiments import catalogue
from playout.inputs.files import Files
from playout.inputs.sweeps import sweep

WEIGHTS = [[(8 * y + x - 20) / 8 for x in range(8)] for y in range(8)]


def labelled(rng: playout.Rng, label: str = "a", size: float = 1.0) -> int:
    return len(label)


def swept(experiment, text=None, parameters=None, *, path=None, encoding="utf-8"):
    if text is not None:
        Path(path := "cells.csv").write_bytes(text.encode(encoding))
    return sweep(catalogue.find(experiment, Files()), parameters, path, Files())


def column(found, name):
    return [cell[name] for cell in found.cells]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


@pytest.mark.parametrize(
    ("text", "attackers", "warning"),
    [
        ("notes,attackers,defenders\n#1 priority,5,7\nbackup,10,3", [5, 10], "2: read as a cell"),
        ('notes,attackers\n"# 1",5\n# one, two\nbackup,10', [5, 10], "left out the column notes"),
        ("notes,attackers\n# old,5\nbackup,10", [10], "line 2: skipped as a comment"),
        ("#,attackers,defenders\n1,5,7\n2,10,3", [5, 10], None),
        ("# attackers,defenders\n5,7\n10,3", [5, 10], None),
        ("# attackers,defenders\nattackers\n5\n# small, then large\n10", [5, 10], None),
        ("attackers,defenders\n#5,7\n# 6,7\n10,3", [10], "line 2 and 1 more: skipped as a comment"),
        ("5,7\nattackers,defenders\n10,3", [10], "line 1: skipped as a title"),
        ("attackers\n5\nattackers\n10", [5, 10], "line 3: skipped as a repeat of the header"),
        ("attackers,stop_at\n5,\n6,\n5,0", [5, 6], "Merged 1 repeated row"),
        (",attackers\n0,5\n1,6", [5, 6], None),
        (",attackers\nsmall,5", [5], "line 2: left out the first field"),
        ("attackers,notes\n5,\n,to do", [5, 10], "line 3: gives no value"),
    ],
)
def test_rows_in_doubt(text, attackers, warning):
    found = swept("risk", text)
    assert column(found, "attackers") == attackers
    assert warning in " ".join(found.warnings) if warning else found.warnings == []


def test_an_open_quote_swallows_no_rows():
    with pytest.raises(playout.InputError, match="line 2: a quote is never closed"):
        swept("risk", 'attackers,notes\n5,"big\n10,small\n')


def test_a_repeated_value_is_named():
    assert swept("pig", None, {"goal": "1..3,2"}).warnings == [
        "goal=2 is given more than once, and is used once."
    ]


def test_labels_stay_as_typed():
    labels = [
        "1,5",
        "10 000",
        "1,250",
        "007",
        " a ",
        "#f00",
        "'90s",
        "a\u2013\u201cb\u201d",
        "e\u0301",
    ]
    text = "label;size\n" + "".join(f'"{label}";1.250\n' for label in labels) + "x;0,5"
    found = swept(labelled, text)
    assert (column(found, "label"), found.warnings) == ([*labels, "x"], [])
    assert set(column(found, "size")) == {1250, 0.5}
    assert column(swept(labelled, 'label\n"1,5"\n10 000\n"1,250"\n'), "label") == labels[:3]
    listed = ["wait 1..3, then go", " v1..2"]
    assert column(swept(labelled, None, {"label": listed}), "label") == listed


def test_a_label_does_not_settle_the_decimal_mark():
    assert column(swept(labelled, 'label,size\n"1,5",1.250'), "size") == [1.25]


def test_decimal_commas_in_terms_and_lists():
    (cell,) = swept("warehouse", "lead_time;demand\nnormal:48:0,8;0,5+0,5").cells
    assert (cell["lead_time"], cell["demand"]) == ("normal:48:0.8", (0.5, 0.5))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["€5", "£", "½", "ÉÈÊ", "é é é"])
def test_short_files_keep_their_letters(label, encoding):
    assert column(swept(labelled, f"label\n{label}\n", encoding=encoding), "label") == [label]


def test_cells_from_a_workbook():
    rows = [["Plan"], [], ["Label", "size"], ["1,5", 1.125], [7, "2,5"], [None, 0.1 + 0.2]]
    found = swept(labelled, path=workbook(about=[["Read me"]], plan=rows))
    assert [(c["label"], c["size"]) for c in found.cells] == [
        ("1,5", 1.125),
        ("7", 2.5),
        ("a", 0.3),
    ]
    assert found.warnings == [
        "book.xlsx: read the sheet 'plan', and left out 'about'.",
        "book.xlsx, line 1: skipped as a title, above the header.",
    ]


@pytest.mark.parametrize(
    ("value", "message"), [("#DIV/0!", "line 2: size must be"), ("=1+1", "A2 .* no saved result")]
)
def test_a_failed_formula_is_not_an_empty_field(value, message):
    with pytest.raises(playout.InputError, match=message):
        swept(labelled, path=workbook(plan=[["size", "label"], [value, "x"]]))


def test_weights_and_openings_from_a_workbook():
    found = swept("reversi", None, {"player": f"weights:1:{workbook(w=WEIGHTS, old=[[1]])}"})
    assert (found.cells[0].tables["player"] / 8).tolist() == WEIGHTS
    assert "left out 'old'" in found.warnings[0]
    found = swept("reversi", None, {"opening": workbook(o=[["Openings"], ["f5", "d6"]])})
    assert found.cells[0].tables["opening"][:, :2].tolist() == [[37, 43]]
