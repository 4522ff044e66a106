import gzip
import re
import textwrap

import pytest

from synergy_lib import SynergyError
from synergy_lib.corpus import conllu, text
from synergy_lib.corpus import reading as corpus
from synergy_lib.corpus.columns import Layout

SENTENCES = [
    "The clerk spilled the beans at lunch.",
    "Nobody minded.",
    "A week later the whole office had heard the story twice, and some had improved it.",
    "It rained.",
    "The mayor said that she had known all along.",
    "Her deputy, who had not, went home early and stayed there until the end of the month.",
]
FIELDS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
CONLLU = """\
# sent_id = 1
# text = Dr. Lee didn't look it up in town. Pity
1	Dr.	Dr.	PROPN	NNP	_	2	compound	_	_
2	Lee	Lee	PROPN	NNP	_	5	nsubj	_	_
3-4	didn't	_	_	_	_	_	_	_	_
3	did	do	AUX	VBD	_	5	aux	_	_
4	n't	not	PART	RB	_	5	advmod	_	_
5	look	look	VERB	VB	_	0	root	_	_
6	it	it	PRON	PRP	_	5	obj	_	_
7	up	up	ADP	RP	_	5	compound:prt	_	_
8	in	in	ADP	IN	_	9	case	_	_
9	town	town	NOUN	NN	_	5	obl	_	SpaceAfter=No
10	.	.	PUNCT	.	_	5	punct	_	_
11	Pity	pity	NOUN	NN	_	5	parataxis	_	_

1	Stop	_	_	_	_	_	_	_	SpaceAfter=No
2	!	_	_	_	_	_	_	_	_
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="c.txt", layout=None):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(data)
        return [sentence.text for sentence in corpus.sentences(tmp_path / name, layout=Layout(layout=layout))]

    return read


def test_a_hard_wrapped_book_gives_whole_sentences_without_its_licence(tmp_path):
    marker = "*** {} OF THE PROJECT GUTENBERG EBOOK PIP ***"
    body = "Mr. Pip was _very_ well-\nfed. “Was he, then?” she\nasked. Yes.\n\nTitle\n"
    book = f"A licence.\n{marker.format('START')}\n\n{body}\n{marker.format('END')}\nMore licence."
    (tmp_path / "b.txt").write_text(book, newline="\r\n")
    found = list(corpus.sentences(tmp_path / "b.txt"))
    assert [s.text for s in found] == [
        "Mr. Pip was very well-fed.",
        "“Was he, then?” she asked.",
        "Yes.",
        "Title",
    ]
    assert [s.source for s in found] == ["b.txt:4", "b.txt:5", "b.txt:6", "b.txt:8"]


def test_another_end_marker_hides_nothing(read):
    assert read(f"{SENTENCES[0]}\n\n*** END OF BOOK I ***\n\n{SENTENCES[1]}")[-1] == SENTENCES[1]


@pytest.mark.parametrize("case", [str, str.lower])
@pytest.mark.parametrize("layout", ["\n".join, " ".join, lambda s: textwrap.fill(" ".join(s), 60)])
def test_every_layout_gives_the_same_sentences(read, case, layout):
    assert read(case(layout(SENTENCES))) == [*map(case, SENTENCES)]


@pytest.mark.parametrize("case", [str, str.lower])
def test_lines_without_punctuation_are_not_glued(read, case):
    lines = [case(sentence.rstrip(".")) for sentence in SENTENCES]
    assert read("\n".join(lines)) == lines


def test_an_ambiguous_layout_names_the_option_that_settles_it(read):
    lines = ["she fed the cat at noon", "he fed the dog at night", "we fed the hens at dawn"]
    with pytest.raises(SynergyError, match="(?s)c.txt: cannot tell.*--layout lines"):
        read("\n".join(lines))
    assert read("\n".join(lines), layout="lines") == lines
    assert read("\n".join(lines), layout="prose") == [" ".join(lines)]


@pytest.mark.parametrize("layout", ["lines", "prose"])
@pytest.mark.parametrize("separator", [" ", "\n"])
def test_text_without_paragraphs_is_streamed_and_loses_no_sentence(read, monkeypatch, separator, layout):
    monkeypatch.setattr(text, "CHUNK", 100)
    assert read(separator.join(SENTENCES * 20), layout=layout) == SENTENCES * 20


@pytest.mark.parametrize(
    ("tokenised", "expected"),
    [
        ("`` I ca n't , '' she said -LRB- twice -RRB- .", "“I can't,” she said (twice)."),
        ("He said \" no \" and ' maybe ' to Ann 's plan .", "He said \"no\" and 'maybe' to Ann's plan."),
        ("It rained ( again ).", "It rained (again)."),
        ("It cost $ 5 - a lot .", "It cost $5 - a lot."),
    ],
)
def test_a_tokenisers_spaces_are_removed_from_text_and_tables(read, tokenised, expected):
    assert read(tokenised) == read(f"sentence\n{tokenised}", "c.tsv") == [expected]


def test_hyphens_are_joined_only_where_a_tokeniser_split_them_all(read):
    assert read("A well - fed cat .\n" * 9)[0] == "A well-fed cat."
    assert read("A well-fed cat - mine.\n" * 9)[0] == "A well-fed cat - mine."


@pytest.mark.parametrize("name", ["c.conllu", "c.txt"])
def test_conllu_keeps_its_own_sentences(read, name):
    assert read(CONLLU, name) == ["Dr. Lee didn't look it up in town. Pity", "Stop!"]


@pytest.mark.parametrize("name", ["c.cupt", "c.conllulex", "c.txt"])
@pytest.mark.parametrize("declared", ["", f"# global.columns = {FIELDS} PARSEME:MWE\n"])
def test_further_columns_change_nothing(read, name, declared):
    plus = re.sub(r"(?m)^\d.*", r"\g<0>\t*", CONLLU)
    assert read(declared + plus, name) == ["Dr. Lee didn't look it up in town. Pity", "Stop!"]


def test_declared_columns_may_be_few_and_in_any_order(read):
    assert read("# global.columns = ID UPOS FORM\n1\tPRON\tWe\n2\tVERB\tleft\n") == ["We left"]


def test_without_its_text_a_sentence_is_spelt_from_its_multiword_tokens(read):
    rows = ["1 We", "2-3 cannot", "2 can", "3 not", "3.1 go", "4-5 dont", "4 do", "5 nt", "6 go"]
    assert read("".join(row.replace(" ", "\t") + "\t_" * 8 + "\n" for row in rows)) == ["We cannot dont go"]


def test_a_table_with_a_row_per_word_is_a_corpus(read, tmp_path):
    words = " ".join(SENTENCES[:2]).split()
    rows = [f"{word}\t{zone}\t1" for zone, word in enumerate(words, 1)]
    assert read("\n".join(["word\tzone\titem", *rows[::-1]]), "stories.tok") == SENTENCES[:2]
    assert [sentence.line for sentence in corpus.sentences(tmp_path / "stories.tok")] == [10, 3]


def test_universal_dependencies_become_the_parsers_labels(tmp_path):
    (tmp_path / "c.conllu").write_text(CONLLU)
    parsed, unparsed = (conllu.tokens_of(s.tree, s.text) for s in corpus.sentences(tmp_path / "c.conllu"))
    arcs = [(token.text, token.dep, parsed[token.head].text) for token in parsed[5:9]]
    assert arcs == [
        ("it", "dobj", "look"),
        ("up", "prt", "look"),
        ("in", "prep", "look"),
        ("town", "pobj", "in"),
    ]
    assert parsed[3].start == 11 and unparsed == []


@pytest.mark.parametrize(("name", "content"), [("c.txt", "Hello."), ("c.tsv", "sentence\nHello.")])
def test_gzip_changes_nothing(read, name, content):
    assert read(gzip.compress(content.encode()), f"{name}.gz") == ["Hello."]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.txt", gzip.compress(b"Hello.", mtime=0), "gzip needs the suffix .gz"),
        ("c.txt.gz", gzip.compress(b"Hello.", mtime=0)[:-9], "Cannot read .*c.txt.gz"),
        ("c.txt", "Hello.".encode("utf-16-le"), "not UTF-8"),
        ("c.conllu", "# text = Hi\n1 Hi", "sentence at line 1: this is not CoNLL-U"),
        ("c.jsonl", "\n{}", "line 2: not a MAGPIE record"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(read, name, content, message):
    with pytest.raises(SynergyError, match=message):
        read(content, name)


def test_a_folder_stands_for_its_corpus_files(tmp_path):
    for name in ["b/2.txt", "a.txt", "LICENSE", "README.md", ".git/config", "out.log"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("Hello.")
    assert [name for _, name in corpus.files([tmp_path])] == ["a.txt", "b/2.txt"]
    (tmp_path / "empty").mkdir()
    with pytest.raises(SynergyError, match="holds no corpus file"):
        corpus.files([tmp_path / "empty"])
