"""All that release 1.0.0 offered is still there and compatible. Later releases may add to it."""

import contextlib
import json

import pytest

from tests.release import surface

RELEASED = json.loads((surface.FIXTURES / "surface.json").read_text())
POSITIONAL = ("positional_only", "positional_or_keyword")

# NumPy has `size` in their places. The changelog gives the upgrade step.
SHARE_A_PLACE = {"Rng.integers: endpoint has moved", "Rng.choice: p has moved"}


def changed_facts(old, new):
    for name, fact in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif fact is not None and new[name] != fact:
            yield f"{name} was {fact} and is {new[name]}"


def changed_columns(old, new):
    yield from changed_facts(old, new)
    if [name for name in new if name in old] != [name for name in old if name in new]:
        yield f"the order was {list(old)} and is {list(new)}"


def changed_signature(old, new):
    added = {name: (place, kind, default) for place, (name, kind, *default) in enumerate(new)}
    for place, (name, kind, *default) in enumerate(old):
        if name not in added:
            yield f"{name} is gone"
            continue
        new_place, new_kind, new_default = added.pop(name)
        if new_kind not in (kind, "positional_or_keyword"):
            yield f"{name} was {kind} and is {new_kind}"
        elif kind in POSITIONAL and new_place != place:
            yield f"{name} has moved"
        if default and new_default != default:
            yield f"the default of {name} was {default} and is {new_default}"
    for name, (_, kind, default) in added.items():
        if not default and not kind.startswith("var_"):
            yield f"{name} is new and required"


def changed_command(old, new):
    for name, facts in new.items():
        if facts.get("required") and not old.get(name, {}).get("required"):
            yield f"{name} is now required"
    for name, was in old.items():
        if (now := new.get(name)) is None:
            yield f"{name} is gone"
        elif (
            was.get("switch") != now.get("switch")
            or was.get("many", False) > now.get("many", False)
            or ("default" in was and was["default"] != now.get("default"))
        ):
            yield f"{name} was {was} and is {now}"


RULES = {
    "signatures": changed_signature,
    "commands": changed_command,
    "tables": changed_columns,
    "json_fields": changed_columns,
}


def breaks(section, old, new):
    rule = RULES.get(section, changed_facts)
    return [
        f"{subject}: {fault}"
        for subject, facts in old.items()
        for fault in (rule(facts, new[subject]) if subject in new else ["it is gone"])
        if f"{subject}: {fault}" not in SHARE_A_PLACE
    ]


@pytest.fixture(scope="module")
def filled_folder(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("surface")):
        surface.fill_folder()
    return folder


@pytest.mark.parametrize("record", surface.SECTIONS, ids=lambda record: record.__name__)
def test_the_released_surface_is_kept(record, filled_folder):
    with contextlib.chdir(filled_folder):
        assert breaks(record.__name__, RELEASED[record.__name__], record()) == []


@pytest.mark.parametrize("style", ["table", "json", "csv", "markdown"])
def test_the_released_formats_are_kept(style, cli):
    assert "piglet" in cli(f"list --format {style}").stdout


def test_the_record_covers_every_rng_method_and_every_command_that_prints_json():
    methods = {name[4:] for name in RELEASED["signatures"] if name.startswith("Rng.")}
    assert methods == set(RELEASED["streams"]["Rng"])
    for command, inputs in RELEASED["commands"].items():
        recorded = any(
            f"playout {line} ".startswith(f"{command} ") for line in surface.JSON_COMMANDS
        )
        assert recorded or "--format" not in inputs, command


@pytest.mark.parametrize("section", RELEASED)
def test_any_loss_is_noticed(section):
    for subject, facts in RELEASED[section].items():
        assert breaks(section, {subject: facts}, {})
        for lost in facts:
            rest = [fact for fact in facts if fact != lost]
            rest = rest if isinstance(facts, list) else {name: facts[name] for name in rest}
            assert breaks(section, {subject: facts}, {subject: rest})


@pytest.mark.parametrize(
    ("later", "compatible"),
    [
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a=0, b=1, d=3, *, e=4, c=2, **more: 0, True),
        (lambda a, b=1, c=2: 0, True),
        (lambda x, b=1, *, c=2: 0, False),
        (lambda a, d=3, b=1, *, c=2: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, /, b=1, *, c=2: 0, False),
        (lambda a, b=5, *, c=2: 0, False),
        (lambda a, b=1, *, c: 0, False),
        (lambda a, b=1, *, c=2, d: 0, False),
    ],
)
def test_which_signatures_are_compatible(later, compatible):
    old = surface.signature(lambda a, b=1, *, c=2: 0)
    assert any(changed_signature(old, surface.signature(later))) != compatible


@pytest.mark.parametrize(
    ("later", "compatible"),
    [
        ({"new": "String", "a": "Int64", "newer": "Int64", "b": "String"}, True),
        ({"b": "String", "a": "Int64"}, False),
        ({"a": "Int32", "b": "String"}, False),
    ],
)
def test_which_columns_are_compatible(later, compatible):
    assert any(changed_columns({"a": "Int64", "b": "String"}, later)) != compatible


@pytest.mark.parametrize(
    ("old", "later", "compatible"),
    [
        ({"required": True}, {"default": "1"}, True),
        ({}, {"many": True}, True),
        (None, {}, True),
        (None, {"required": True}, False),
        ({}, {"required": True}, False),
        ({"switch": True}, {}, False),
        ({"many": True}, {}, False),
        ({"default": "1"}, {"default": "2"}, False),
    ],
)
def test_which_flags_are_compatible(old, later, compatible):
    assert any(changed_command({} if old is None else {"-x": old}, {"-x": later})) != compatible
