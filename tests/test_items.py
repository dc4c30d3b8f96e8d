"""Reading test items."""

import json

import pytest

from data_prep.errors import InputError
from data_prep.items.item import Text, minimal_pair
from data_prep.items.reading import read_items

GOOD, BAD = "The keys, I think, are here.", "The keys, I think, is here."
TABLE = "pattern\tsent_id\tcorrect_number\tform\tclass\ttype\tprefix\tn_attr\n"
RIGHT, WRONG = (
    f'p\t1\tplur\t{form}\t{kind}\toriginal\t"The "" null "" keys"\t2\n'
    for form, kind in (("are", "correct"), ("is", "wrong"))
)


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return read_items(tmp_path / name, "utf-8")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", f'good,bad\n"{GOOD}","{BAD}"'),
        ("a.csv", f"\ufeffMy pairs;\r\n;\r\n Ungrammatical ;Grammatical\r\n\r\n{BAD};{GOOD};\r\n"),
        ("a.txt", f"id\tSentence good\tSentence bad\r1\t{GOOD}\t{BAD}\r"),
        ("a.txt", "\nThe keys, I think, [are/is] here.\n"),
        ("a.jsonl", json.dumps({"sentence_good": GOOD, "sentence_bad": BAD})),
    ],
)
def test_one_pair_however_it_is_saved(tmp_path, name, text):
    (item,) = read(tmp_path, name, text)
    assert (item.good.text, item.bad.text, item.verb, item.label) == (GOOD, BAD, 6, "plur")


def test_gulordavas_rows_pair_up_in_either_order(tmp_path):
    (item,) = read(tmp_path, "generated.tab", TABLE + WRONG + RIGHT)
    assert list(item.good.words) == ["The", '"', "null", '"', "keys", "are"]
    assert (item.bad.words[-1], item.verb, item.attractors, item.group) == ("is", 5, 2, "original")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", f"good,bad\n{GOOD},{BAD}", "a.csv:2: expected 2 columns, found 6"),
        ("a.csv", 'good,bad\n"It runs,It run', "a.csv:2: .*quotes"),
        ("a.csv", "good,bad\nIt runs,", "a.csv:2: expected 1 to 300 words, found 0"),
        ("a.csv", "good,bad,attractors\na,b,many", "a.csv:2: expected a count"),
        ("a.csv", "It runs,It run", "a.csv:1: .*columns good and bad"),
        ("a.csv", "good,bad\n", "holds no sentence"),
        ("a.txt", "It runs\tIt run", "a.txt:1: this looks like a table"),
        ("a.txt", "\n" + "so " * 301, "a.txt:2: expected 1 to 300 words"),
        ("a.jsonl", '{"sentence_good": 3}', "a.jsonl:1: expected one JSON object"),
        ("a.tab", TABLE + RIGHT, "a.tab:2: no row gives"),
        ("a.xlsx", "PK", "as CSV"),
    ],
)
def test_bad_files(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


@pytest.mark.parametrize(
    ("good", "bad", "verb", "label"),
    [
        ("A niece hasn't left.", "A niece haven't left.", 2, "sing"),
        ("Those were here", "Those was here", 1, "plur"),
        ("Prints were lost", "Prints is lost", 1, "plur"),
        ("The cafe\u0301 opens", "The café open", 2, "sing"),
        ("The dog tries it", "The dog try it", 2, "sing"),
        ("The dogs bark", "The dog bark", None, ""),
        ("The old dogs bark", "The old dog bark", None, ""),
        ("She saw herself", "She saw himself", None, ""),
        ("They are here", "They am here", None, ""),
    ],
)
def test_where_the_verb_is(good, bad, verb, label):
    item = minimal_pair("", "", good, bad)
    assert (item.verb, item.label) == (verb, label)


def test_cutting_and_joining_words():
    text = "Bob's keys (3.5 kg) don’t fit, do they?"
    words = Text.typed(text).words
    assert " ".join(words) == "Bob 's keys ( 3.5 kg ) do n’t fit , do they ?"
    assert Text.of(words).text == text
