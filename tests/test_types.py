"""Each type of expression finds its slot, and makes a filler fit or says why it cannot."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phrases import table
lazy from lemminflect import getInflection

from synergy_lib import SynergyError, read_dataset, stimuli
from synergy_lib.datasets import survey
from synergy_lib.languages.en import lexicon, parsing
from synergy_lib.languages.en.types import expression


def filled(phrase, sentence, first, second):
    """The sentence with a filler from each pool, or None for both if one is left out, and the causes."""
    dataset = survey({"g": table(phrase, f"target|{sentence}", f"first|[{first}]", f"second|[{second}]")})
    marked = [stimulus.marked for context in dataset.own for stimulus in context.stimuli[1:]]
    return marked, " ".join(problem.cause for problem in dataset.problems)


def test_sentences_or_a_declaration_settle_an_ambiguous_type():
    assert expression("milk cows").type == "compound"
    assert expression("milk cows", sentences=["She milked cows all day."]).type == "verb-object"
    assert expression("mark time", sentences=["He is marking time in June."]).type == "verb-object"
    assert expression("cut flowers", sentences=["She sold the cut flowers."]).type == "compound"
    rows = table(
        "milk cows", "target|Farmers [milk cows] daily.|", "first|[milked goats]", "second|[feed cows]"
    )
    assert stimuli(rows).slot.tolist() == ["milk cows", "milk goats", "feed cows"]
    assert stimuli(rows.assign(type=["As typed", "", ""])).slot[1] == "milked goats"
    with pytest.raises(SynergyError, match="row 2: the phrase is given two types"):
        stimuli(rows.assign(type=["compound", "as-typed", ""]))


# phrase | sentence | first | second | the sentence with the first | and with the second
FITS = """
give someone the slip|The fox gave us the slip again.|give someone a fright|hand the slip|The fox [gave] us [a fright] again.|The fox [handed] us [the slip] again.
give the slip|It gave the dogs the slip at dawn.|give the boy a hat|show the slip|It [gave] the dogs [a hat] at dawn.|It [showed] the dogs [the slip] at dawn.
pull strings|Her aunt pulled some strings.|pull a rope|tie the strings|Her aunt [pulled] some [ropes].|Her aunt [tied] some [strings].
spill the beans|The beans were spilled at lunch.|spill a drink|eat the beans|[Drinks] were [spilled] at lunch.|[The beans] were [eaten] at lunch.
strike a chord|It struck an odd chord with us.|strike the wall|play a chord|It [struck] an odd [wall] with us.|It [played] an odd [chord] with us.
let the cat out of the bag|The cat was let out of the bag.|let the hen out of the shed|throw the cat out of the bag|[The hen] was [let out of the shed].|[The cat] was [thrown out of the bag].
take someone to task|We took him to task today.|take to court|bring to task|We [took] him [to court] today.|We [brought] him [to task] today.
hang up|He hung the coat up to dry.|hang out|pick up|He [hung] the coat [out] to dry.|He [picked] the coat [up] to dry.
hold one's tongue|We all held our tongues.|hold one's hat|bite one's tongue|We all [held our hats].|We all [bit our tongues].
hold one's tongue|She held her tongue.|hold one's breath|bite their tongues|She [held her breath].|She [bit her tongue].
rock the boat|We [rocked the boat]'s mast.|rock the rafts|paint the boats|We [rocked the raft]'s mast.|We [painted the boat]'s mast.
rock the boat|Mayor [Rocks The Boat] Again|Rock the cradle|Paint The Boat|Mayor [Rocks The Cradle] Again|Mayor [Paints The Boat] Again
rock the boat|Mayor [Rocks the Boat] Again|rock the cradle|to paint the boat|Mayor [Rocks the Cradle] Again|Mayor [Paints the Boat] Again
red tape|There is too much [red tape].|red paint|sticky tape|There is too much [red paint].|There is too much [sticky tape].
devil's advocate|I was the [devil’s advocate].|devil's son|king’s advocate|I was the [devil's son].|I was the [king’s advocate].
lion’s share|I had the lion's share.|lion’s mane|aunt's share|I had the [lion’s mane].|I had the [aunt's share].
keep one's head down|I [kept] my [head] well [down] [laughs].|keep one's hat down|put one's head down|I [kept] my [hat] well [down] \\[laughs\\].|I [put] my [head] well [down] \\[laughs\\].
open book|She is an open book to us.|Open door|Used book|She is an [open door] to us.|She is a [used book] to us.
hot potato|A "hot potato" landed.|hot pan|Idaho potato|A "[hot pan]" landed.|An "[Idaho potato]" landed.
white lie|It was [a white lie].|the white shirt|honest lie|It was a [white shirt].|It was an [honest lie].
night owl|Night owls hate it.|night watchman|barn owl|[Night watchmen] hate it.|[Barn owls] hate it.
bed of roses|Both were beds of roses.|bed of nails|box of roses|Both were [beds of nails].|Both were [boxes of roses].
give hell|They gave the referee hell.|give a book|show hell|They [gave] the referee [a book].|They [showed] the referee [hell].
show someone the door|I showed Ann the exit door.|show the hat|sell the door|I [showed] Ann the exit [hat].|I [sold] Ann the exit [door].
drive someone nuts|It drove Ann nuts.|drive mad|make nuts|It [drove] Ann [mad].|It [made] Ann [nuts].
be in hot water|I am in hot water.|be in bed|swim in hot water|I [am in bed].|I [swim in hot water].
fool's errand|It was a fool's errand.|fool's cap|aunt's errand|It was a [fool's cap].|It was an [aunt's errand].
series of events|It was a series of events.|series of talks|chain of events|It was a [series of talks].|It was a [chain of events].
black sheep|Two black sheep came.|black cat|white sheep|Two [black cats] came.|Two [white sheep] came.
big fish|The big fish are here.|big dog|small fish|The [big dogs] are here.|The [small fish] are here.
big fish|He is a big fish here.|big dogs|small fish|He is a [big dog] here.|He is a [small fish] here.
in one's element|We were in our element.|in one's garden|out of one's element|We were [in our garden].|We were [out of our element].
anyone's guess|It is anyone's guess.|anyone's turn|someone's guess|It is [anyone's turn].|It is [someone's guess].
give in|He gave it in today.|give out|hand in|He [gave] it [out] today.|He [handed] it [in] today.
die Segel streichen|Er [strich] bald [die Segel].|strich] [die Wand|setzte] [die Segel|Er [strich] bald [die Wand].|Er [setzte] bald [die Segel].
dar a luz|Va a [dar a luz] hoy.|dar a entender|ir a luz|Va a [dar a entender] hoy.|Va a [ir a luz] hoy.
"""  # noqa: E501


@pytest.mark.parametrize("line", FITS.strip().splitlines(), ids=lambda line: line.split("|")[1])
def test_a_filler_is_made_to_fit(line):
    cells = line.split("|")
    assert filled(*cells[:4]) == (cells[4:], "")


@pytest.mark.parametrize(
    ("phrase", "sentence", "first", "second", "cause"),
    [
        ("spill the beans", "The beans were spilled.", "spill the milk", "eat the beans", "does not agree"),
        ("give the slip", "It gave us the slip.", "give the hat", "eat the slip", "two objects"),
        ("look up", "I looked it up.", "look after", "write up", "cannot follow the object"),
        ("look up", "I looked it up.", "look over", "come up", "takes no object"),
        ("take a shine to", "I took a shine to it.", "take a bus", "add a shine to", "ends in 'to'"),
        ("rock the boat", "I rocked the boat.", "rock it", "has sold the boat", "seems to be 'sold'"),
        ("rock the boat", "I rocked the boat.", "rock it", "gently sink the boat", "must start with a verb"),
        ("rock the boat", "Waves rocked the pier and the boat sank.", "rock it", "sell the boat", "no use"),
        ("break the ice", "He broke the ice machine.", "break it", "sell the ice", "no use"),
        ("cut the crap", "Cut out the crap.", "cut the cake", "sell the crap", "no use"),
        ("tear gas", "They used tear gas on us.", "tear line", "natural gas", "has no determiner"),
        ("bed of roses", "It is a bed of roses.", "bed of the roses", "box of roses", "equals the target"),
        ("rush hour", "We left at rush hour.", "rush line", "lunch hour", "has no determiner"),
        ("hold court", "She held merry court.", "hold power", "sue the court", "does not agree"),
        ("break the ice", "It broke a lot of ice.", "break a window", "melt the ice", "does not agree"),
        ("spill the beans", "I spilled all the beans.", "spill a drink", "eat the beans", "does not agree"),
        ("square the circle", "I squared that circle.", "square the odds", "draw the circle", "not agree"),
        ("rock the boat", "I rocked the old boat.", "rock Ann", "sell the boat", "does not agree"),
        ("rock the boat", "The boat was rocked.", "rock the cot", "have the boat", "no passive"),
        ("be in hot water", "I was not in hot water.", "be in bed", "sit in hot water", "an auxiliary"),
        ("give in", "I gave the boy a job in my office.", "give out", "hand in", "no use"),
        ("put out", "I put it out of sight.", "put up", "take out", "no use"),
        ("white lie", "It is a white lie.", "white rice", "big lie", "cannot follow 'a'"),
        ("white lie", "It is a white lie.", "white politics", "big lie", "cannot follow 'a'"),
        ("white lie", "It is a [white shirt].", "white van", "big lie", "another phrase"),
        ("die Segel streichen", "Er [strich] bald [die Segel].", "strich es", "hob] [die Segel", "1 piece"),
        ("бить баклуши", "Хватит отбить баклуши.", "бить мяч", "резать баклуши", "no slot"),
    ],
)
def test_what_cannot_fit_is_left_out_with_its_cause(phrase, sentence, first, second, cause):
    marked, causes = filled(phrase, sentence, first, second)
    assert not marked and cause in causes


def test_a_filler_is_left_out_only_where_it_does_not_fit():
    targets = "target|[The beans] were [spilled] at noon.|VBN", "target|We [spill the beans].|VBP"
    rows = table(
        "spill the beans",
        *targets,
        "first|[spill the milk]",
        "first|[spill the peas]",
        "second|[eat the beans]",
    )
    dataset = read_dataset(rows)
    assert [len(context.stimuli) for context in dataset.own] == [3, 4]
    assert dataset.left_out.row.tolist() == [4] and "1 of the phrase's 2" in dataset.left_out.cause[0]


def test_a_split_slot_runs_from_its_first_piece_to_its_last():
    rows = table("look up", "target|I [looked] the word [up].|VBD", "first|[look over]", "second|[write up]")
    columns = ["spans", "slot_start", "slot_end", "slot", "medial"]
    assert stimuli(rows).loc[2, columns].tolist() == [[[2, 7], [17, 19]], 2, 19, "wrote the word up", False]


def test_an_unmarked_alternative_may_be_in_pieces_too():
    others = "first|He looked the paper over.", "second|She wrote the notes up."
    rows = table("look up", "target|I [looked up] the word.|VBD", *others)
    assert stimuli(rows).slot.tolist() == ["looked up", "looked over", "wrote up"]
    others = "first|[give him a hat]", "second|He [faxed] me [the slip].|VBD"
    rows = table("give the slip", "target|He was [given the slip].|VBN", *others)
    assert stimuli(rows).slot.tolist() == ["given the slip", "given a hat", "faxed the slip"]


def test_corpus_text_is_refused_where_the_parser_sees_another_construction():
    for phrase, sentence, cause in [
        ("slam the door", "He slammed the door shut.", "further complement"),
        ("in the raw", "It shows in the raw image.", "another noun"),
        ("double cross", "They tried to double cross the gang.", "not parsed as a noun"),
    ]:
        found, parse = expression(phrase), next(parsing.parse([sentence]))
        assert cause in found.doubt(found.place(sentence, parse=parse), parse)


def test_types_propose_only_words_that_can_stand_in_the_slot():
    def swapped(phrase, role, *words):
        return [found and found.citation for found in (expression(phrase).swap(role, word) for word in words)]

    assert swapped("strike a chord", "first", "oak", "oaks", "milk", "chord") == [
        "strike an oak",
        None,
        None,
        None,
    ]
    assert swapped("strike a chord", "second", "found", "went", "oak") == ["find a chord", None, None]
    assert swapped("go the distance", "first", "doctor", "route") == [None, "go the route"]
    assert swapped("out of hand", "second", "from", "off") == [None, "off of hand"]
    assert swapped("night owl", "second", "barn", "same", "older") == ["barn owl", None, None]
    assert swapped("give up", "first", "away", "cake") == ["give away", None]
    assert expression("give sb the slip").carriers("first", "_")[2] == "Then they gave him the _."
    assert (
        expression("look after").carriers("second", "_", has_object=True)[0] == "She decided to _ after it."
    )
    assert list(expression("cut corners").scan(["he", "lost", "his", "hat"])) == [
        (1, 4, ("lose", "one's", "hat"))
    ]


def test_the_lexicon_has_every_past_form_that_lemminflect_gives():

    for verb in (
        lexicon._table("verb").keys()
        - lexicon.USUAL.keys()
        - {"can", "will", "must", "dare", "be", "beware", "okay"}
    ):
        for tag in ("VBD", "VBN"):
            assert getInflection(verb, tag)[0] in lexicon.spellings(verb)[tag], verb


PHRASES = {  # phrase: (form, the ways to cut its slot, a pool, the other pool)
    "spill the beans": (
        "VBN",
        ["spilled the beans", "spilled|the beans", "spilled|beans", "the beans|spilled"],
        "spill an egg,spill ink,spill one's peas",
        "eat the beans,Order the beans",
    ),
    "lose one's head": (
        "VBD",
        ["lost her head", "lost their heads", "Lost|head"],
        "lose one's hat,lose it",
        "shake one's head",
    ),
    "look up": ("VBD", ["looked up", "looked|up", "LOOKED|UP"], "look over,look after", "eat up,add up"),
    "acid test": ("", ["acid test", "Acid Tests", "acid|test"], "acid bath,acid rain", "blood test,Eye test"),
    "den Löffel abgeben": (
        "x",
        ["gab den Löffel ab", "gab|den Löffel ab"],
        "[gab] [es ab],gab alles ab",
        "[aß] [den Löffel ab]",
    ),
    "吃醋": ("", ["吃醋", "吃|醋"], "[吃] [饭],吃面", "[买] [醋],倒醋"),
}
LANGUAGES = {"den Löffel abgeben": "de", "吃醋": "zh"}
WORDS = [
    "a",
    "an",
    "An",
    "the",
    "him",
    "some",
    "old",
    "were",
    "Plan A",
    "NATO",
    "it's",
    "3",
    "\\[sic\\]",
    "“",
    ",",
    "了",
]
TEXT = st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join)


@pytest.mark.parametrize("phrase", PHRASES)
def test_no_word_of_a_context_is_lost_or_changed_but_a_and_an(phrase):
    form, slots, *pools = PHRASES[phrase]
    alternatives = [
        f"{role}|{text if '[' in text else f'[{text}]'}|{form if form == 'x' else ''}"
        for role, pool in zip(["first", "second"], pools, strict=True)
        for text in pool.split(",")
    ]
    checked = []

    @settings(max_examples=40, derandomize=True, deadline=None)
    @given(st.sampled_from(slots), TEXT, TEXT, st.sampled_from([".", " on it.", "'s end", "-ish", ""]))
    def holds(slot, left, between, right):
        pieces = slot.split("|")
        around = [f"{left} ".lstrip(), f" {between} ".replace("  ", " ")][: len(pieces)] + [right]
        sentence = "".join(f"{text}[{piece}]" for text, piece in zip(around, pieces, strict=False)) + right
        around = [text.replace("\\", "") for text in around]
        rows = table(phrase, f"target|{sentence}|{form}", *alternatives)
        for context in survey({"g": rows}, LANGUAGES.get(phrase)).own:
            assert context.stimuli[0].marked == sentence
            for _, _, text, spans in context.stimuli:
                ends = [0, *(end for span in spans for end in span), len(text)]
                kept = [text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]
                assert [re.sub(r"\b([Aa])[Nn]( “?)$", r"\1\2", part) for part in kept[:-1]] == [
                    re.sub(r"\b([Aa])[Nn]( “?)$", r"\1\2", part) for part in around[:-1]
                ]
                assert kept[-1] == right
                checked.append(len(spans))

    holds()
    assert checked.count(1) > 10 and checked.count(2) > 10
