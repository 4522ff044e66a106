"""One reading of a written phrase, and one finder."""

import random

import pandas as pd
import pytest

from synergy_lib import SynergyError
from synergy_lib.datasets.lists import read_list, read_rows
from synergy_lib.languages import other_than, pack
from synergy_lib.languages.language import words_of
from synergy_lib.phrases.slots import Unplaced, cut

ENGLISH = pack()


def rows(text):
    lines = text.strip().splitlines()
    return [pytest.param(*map(str.strip, line.split("|")), id=line.split("|")[0].strip()) for line in lines]


@pytest.mark.parametrize(
    "written",
    [
        *["1. shut the gate", "12) shut the gate", "(a) shut the gate", "- shut the gate", "* Shut the gate"],
        *["‘shut the gate’", '"Shut the gate."', "«shut the gate»", "*shut the gate*", "SHUT THE GATE!"],
        *["shut the gate - to stop", "shut the gate: stop", "shut the gate = stop", "shut the gate -> stop"],
        *["shut the gate (informal)", "shut the gate | stop", "shut the gate ‘to stop’", "shut the gate†"],
        *["7 - shut the gate", "7: shut the gate", "#7 shut the gate", "iv. shut the gate", "shut the gate*"],
        *[
            "To shut the gate",
            " Shut the\N{NO-BREAK SPACE} Gate ",
            "shut/close the gate",
            "shut the (old) gate",
        ],
    ],
)
def test_what_people_write_around_a_phrase_changes_nothing(written):
    assert ENGLISH.read(written) == (
        ("shut", "the", "gate"),
        "shut the gate",
        "shut",
        "gate",
        "verb-object",
        "en",
    )


READINGS = """
the tax office               | tax office                   | tax     | office   | compound
a taxi driver                | taxi driver                  | taxi    | driver   | compound
Couch potatoes               | couch potatoes               | couch   | potato   | compound
Dutch oven                   | Dutch oven                   | Dutch   | oven     | compound
sitting duck                 | sitting duck                 | sitting | duck     | compound
piece of cake                | piece of cake                | piece   | cake     | compound
faux pas                     | faux pas                     | faux    | pas      | compound
devil’s advocate             | devil's advocate             | devil's | advocate | compound
buy bread                    | buy bread                    | buy     | bread    | verb-object
('cut', 'corner')            | cut corner                   | cut     | corner   | verb-object
be in the garden             | be in the garden             | garden  | garden   | verb-object
Be a dark horse              | be a dark horse              | dark    | horse    | verb-object
have someone for dinner      | have someone for dinner      | have    | dinner   | verb-object
give (sb) the slip           | give someone the slip        | give    | slip     | verb-object
take sth for granted         | take something for granted   | take    | granted  | verb-object
take a shine to sb           | take a shine to someone      | take    | shine    | verb-object
hold [pron] tongue           | hold one's tongue            | hold    | tongue   | verb-object
Hold your tongue             | hold one's tongue            | hold    | tongue   | verb-object
twist (somebody's) arm       | twist someone's arm          | twist   | arm      | verb-object
blow one's (own) trumpet     | blow one's trumpet           | blow    | trumpet  | verb-object
give up                      | give up                      | give    | up       | particle-verb
Not bat an eyelid            | not bat an eyelid            | bat     | eyelid   | as-typed
The coast is clear           | the coast is clear           | coast   | clear    | as-typed
something has run its course | something has run its course | run     | course   | as-typed
empty-handed                 | empty-handed                 | empty   | handed   | as-typed
odds & ends                  | odds and ends                | odds    | end      | as-typed
twist s.o.'s arm             | twist someone's arm          | twist   | arm      | verb-object
give {someone} a lift        | give someone a lift          | give    | lift     | verb-object
keep ... in check            | keep something in check      | keep    | check    | verb-object
be fed up with               | be fed up with               | fed     | up       | verb-object
be sure of oneself           | be sure of oneself           | sure    | sure     | verb-object
Bob's your uncle             | bob's your uncle             | bob's   | uncle    | as-typed
it's early days              | it's early days              | early   | day      | as-typed
better safe than sorry       | better safe than sorry       | better  | sorry    | as-typed
over the moon                | over the moon                | moon    | moon     | as-typed
"""


@pytest.mark.parametrize(("written", "scored", "first", "second", "kind"), rows(READINGS))
def test_a_phrase_has_its_text_parts_and_type(written, scored, first, second, kind):
    assert ENGLISH.read(written)[1:5] == (scored, first, second, kind)


@pytest.mark.parametrize(
    ("language", "written", "parts"),
    [
        ("de", "den Löffel abgeben", ("Löffel", "abgeben")),
        ("de", "1. „ins Gras beißen“ – sterben", ("Gras", "beißen")),
        ("pt", "a olho nu", ("olho", "nu")),
        ("pt", "mau-humor", ("mau", "humor")),
        ("zh", "吃醋", ("", "")),
        ("yo", "fi àáké kọ́rí", ("fi", "kọ́rí")),  # wordfreq has no list for it
    ],
)
def test_another_languages_parts_are_its_outer_content_words(language, written, parts):
    assert pack(language).read(written)[2:4] == parts


def test_a_language_is_named_by_its_code():
    with pytest.raises(SynergyError, match="'german' is no ISO 639-1 code"):
        pack("German")


def test_only_a_list_that_is_plainly_in_another_language_is_said_to_be():
    english = ["double whammy", "Achilles heel", "selfie stick", "café society", "faux pas", "hocus pocus"]
    others = {
        "den Löffel abgeben": "de",
        "estrela cadente": "pt",
        "poser un lapin": "fr",
        "бить баклуши": "ru",
    }
    assert [other_than(ENGLISH, [phrase]) for phrase in english] == [None] * len(english)
    assert {phrase: other_than(ENGLISH, [phrase]) for phrase in others} == others
    assert other_than(ENGLISH, [*english, "hot potato", "red tape", "bête noire"]) is None
    assert other_than(pack("de"), ["spill the beans", "hold your horses", "red tape"]) == "en"


def test_each_bad_row_of_a_list_has_its_own_problem():
    phrases = ["hot potato", None, "()", "hogwash", "cupboard", "hot potato " * 10, "ha " * 1000]
    table = pd.DataFrame({"phrase": phrases, "first": "", "second": ""})
    table.loc[4, ["first", "second"]] = "cup", "board"
    good, missing, wordless, single, closed, long, endless = read_rows(read_list(table, {}), ENGLISH)
    assert (good.scored, closed[1:4]) == ("hot potato", ("cupboard", "cup", "board"))
    assert (missing, wordless) == ("the phrase is missing", "the phrase holds no word")
    assert "needs its two parts" in single and "109 characters" in long and "2,999 characters" in endless


@pytest.mark.parametrize(
    "written",
    [
        *["shut the gate / bar the door", "shut the gate; stop", "shut the gate, to stop", "gate, shut the"],
        *["Shut the gate. Meaning: stop", "shut the gate ‘stop’"],
    ],
)
def test_an_entry_that_may_hold_more_than_a_phrase_is_not_guessed_at(written):
    unclear, plain = read_rows(read_list([written, "easy come, easy go"], {}), ENGLISH)
    assert "write one phrase" in unclear and plain.scored == "easy come easy go"


def test_spellings_of_one_phrase_share_a_key_and_other_phrases_do_not():
    same = ["lose one's nerve", "Lose your nerve", "to lose one’s nerve", "lose [pron] nerve"]
    others = ["be on the ball", "be on the wagon", "drop the ball"]
    assert len(set(map(ENGLISH.key, same))) == 1 and len(set(map(ENGLISH.key, same + others))) == 4
    assert ENGLISH.key("Be on the ball") == ENGLISH.key("on the ball")


# A sentence, with each occurrence's pieces in brackets of its own kind.
FOUND = """
rock the boat        | Gusts rocked the jetty and the boat drifted off.
be full of oneself   | The tub was full of rain.
be full of oneself   | She [is] so [full of] herself.
be someone's baby    | It is not a baby any more.
be someone's baby    | The scheme [was his baby].
hot potato           | It was a shot potato.
hot potato           | [Hot potato], {hot potatoes}
new blood            | Two [new bloods] joined.
red-handed           | We got him [red handed].
devil's advocate     | She was the [devil’s advocate].
spill the beans      | Jo [spilled the beans], and Al {spilled} all {the beans} too.
spill the beans      | “Well…  [the beans] were [spilt].”
give sb the slip     | It [gave] us [the slip].
pull strings         | He is [pulling] a lot of [strings].
hold one's tongue    | They [held their tongues].
look up              | I [looked] the word [up].
give in              | I gave him a job in my office.
be in hot water      | That landed him [in hot water].
throw in the towel   | Jo [threw the towel in], and Al {threw in the towel}.
throw in the towel   | He threw the towel in the basket.
keep one's chin up   | Do [keep up your chin].
it's early days      | It was still [early days].
not lift a finger    | He left [without lifting a finger].
"""


def shown(text, occurrences):
    marks = {}
    for spans, (left, right) in zip(occurrences, ["[]", "{}"], strict=False):
        marks |= {start: left for start, _ in spans} | {end: right for _, end in spans}
    return "".join(marks.get(i, "") + letter for i, letter in enumerate(text + " ")).strip()


@pytest.mark.parametrize(("written", "expected"), rows(FOUND))
def test_every_occurrence_is_found_with_offsets_into_the_text_as_given(written, expected):
    phrase, text = ENGLISH.read(written), expected.translate(str.maketrans("", "", "[]{}"))
    found = ENGLISH.find(phrase, text)
    assert shown(text, found) == expected
    assert not found or ENGLISH.rarest(phrase) & set(words_of(text))


LOCATED = r"""
spill the beans      | en | Jo [a nurse] spilled the beans.          | Jo \[a nurse\] [spilled the beans].
spill the beans      | en | Jo spilled the beans [laughs].           | Jo [spilled the beans] \[laughs\].
spill the beans      | en | Jo [spilt] [the spy] [the beans].        | Jo [spilt] \[the spy\] [the beans].
spill the beans      | en | Jo spilled the beans :-]                 | Jo [spilled the beans] :-\]
be in hot water      | en | I [was] really [in hot water].           | I [was] really [in hot water].
give the slip        | en | It [handed] us [the slip].               | It [handed] us [the slip].
hot potato           | en | A hot potato is a [hot potato].          | A hot potato is a [hot potato].
hot potato           | en | A hot potato is a hot potato.            | A [hot potato] is a hot potato.
den Löffel abgeben   | de | Er [gab] bald [den Löffel ab].           | Er [gab] bald [den Löffel ab].
aufgeben             | de | Er [gab] es [auf].                       | Er [gab] es [auf].
ins Gras beißen      | de | Er wird [lacht] ins Gras beißen.         | Er wird \[lacht\] [ins Gras beißen].
吃醋                  | zh | 他又吃醋了。                               | 他又[吃醋]了。
"""


@pytest.mark.parametrize(("written", "code", "sentence", "expected"), rows(LOCATED))
def test_brackets_mark_a_use_unless_they_hold_none_of_its_words(written, code, sentence, expected):
    assert cut(*pack(code).locate(pack(code).read(written), sentence)).marked == expected


def test_an_aside_does_not_stand_for_a_phrase_that_is_absent():
    with pytest.raises(Unplaced, match="was not found"):
        ENGLISH.locate(ENGLISH.read("hot potato"), "A cold one [laughs].")


@pytest.mark.parametrize("code", ["en", "de"])
def test_any_text_is_read_as_a_phrase_or_refused_with_a_cause(code):
    bits = [
        *'[]()\\"_&/,.-’1吃',
        *[
            "kick",
            "to",
            "the",
            "be",
            "her",
            "'s",
            "sb",
            "someone",
            "one's",
            "not",
            "up",
            "a",
            "of",
            "oneself",
        ],
    ]
    draw, language, read = random.Random(0), pack(code), 0
    for _ in range(150):
        written = draw.choice(["", " ", " "]).join(draw.choices(bits, k=draw.randint(1, 4)))
        try:
            phrase = language.read(written)
        except Unplaced as cause:
            assert "holds no word" in str(cause)
            continue
        assert phrase.scored and language.rarest(phrase) and not language.find(phrase, "Zzz.")
        read += 1
    assert read > 75
