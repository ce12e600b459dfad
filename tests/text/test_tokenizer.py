import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import comity
from comity.text import GRAM_BUCKETS, Tokenizer, hash_grams
from comity.text.chunks import CHUNK
from comity.text.normalise import normalise, origins
from comity.text.tokenizer import _BULK_CHARS

tokenizer = comity.load().network.tokenizer
FRAGMENTS = [
    *"aiuot10@$#*!.'\"<>[]&;_-/İß😀你я",
    *[" ", " ", "  ", "\n", "\u200b", "\u0301", "\ud800", "\x00", "\u00a0", "\ufdfa"],
    *["idiot", "you", "<b>", '<a href="x y">', "&amp;", "&#105;", "&nbsp;", "http://", ".com"],
    *[" a", " I", " b c", "You", "don't", "Mr", ",", "?", "\x1c", "\u3000", '[url="a\nb"]'],
    *["responsibilities", "characteristics"],
]
any_text = st.text(st.characters(codec=None)) | st.lists(st.sampled_from(FRAGMENTS)).map("".join)
quick = settings(max_examples=400, derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("You’re WRONG!!!", "you're wrong !"),
        ("Tom &amp; Ann said &quot;don&#39;t&quot;", 'tom ann said " don\'t "'),
        ('<a href="http://a.example/b c">read</a> <b>this</b><br>now', "read this now"),
        ("[quote=ann]hello[/quote] **bold**", "hello bold"),
        ("<you idiot>", "you idiot"),
        ("see https://example.com/idiot?x=1 or ann@example.org", "see <link> or <link>"),
        ("[you idiot](https://example.com)", "you idiot <link>"),
        ("@some_idiot_99 thanks", "<mention> thanks"),
        ("#StopThePolice", "stop the police"),
        ("great😂😂😂 👍", "great 😂 👍"),
        ("commit a55f3e9b cost $1,250", "commit <code> cost <number>"),
        ("kill_process()", "kill process"),
        ("the pen-is mightier", "the pen is mightier"),
        ("Scunthorpe therapist", "scunthorpe therapist"),
        ("привет 你好", "привет 你 好"),
        (" \n\u200b ", ""),
    ],
)
def test_words(text, words):
    assert tokenizer.words(text) == words.split()


@pytest.mark.parametrize(
    "disguised",
    [
        "5tup1d m0r0n",
        "$tup!d mor0n",
        "s t u p i d  m o r o n",
        "s t u p i d m o r o n",
        "s.t.u.p.i.d m-o-r-o-n",
        "stuuuupid mooorooon",
        "ssttuuppiidd moron",
        "stupidmoron",
        "stu\u200bpid mo\u00adron",
        "stupid\u200bmoron",
        "ѕtuріd mοrοn",
        "𝐬𝐭𝐮𝐩𝐢𝐝 ᴍᴏʀᴏɴ",
        "ｓｔｕｐｉｄ ⓜⓞⓡⓞⓝ",
        "s̸t̸ú̸p̸ï̸d̸ mørøn",
        "stu😀pid mo.ron",
        "st<b></b>upid m&#111;ron",
        "StUpId MoRoN",
    ],
)
def test_disguises_are_undone(disguised):
    assert tokenizer.words(disguised) == ["stupid", "moron"]


def test_offsets_point_into_the_text_as_given():
    text = "İ 😀 <b>1d10t</b>, y o u &amp; b!tch!"
    found = [text[start:end] for start, end in tokenizer.offsets(text)]
    assert found == ["İ", "😀", "1d10t", ",", "y o u", "b!tch", "!"]


@quick
@given(any_text)
def test_every_word_has_valid_offsets_in_order(text):
    words, offsets = tokenizer.words(text), tokenizer.offsets(text)
    assert tokenizer.offsets(text, range(1, len(words), 2)) == offsets[1::2]
    assert len(words) == len(offsets)
    assert all(word and " " not in word for word in words)
    assert all(0 <= start < end <= len(text) for start, end in offsets)
    assert [start for start, _ in offsets] == sorted(start for start, _ in offsets)
    assert len(origins(text)) == len(normalise(text))


@quick
@given(any_text)
def test_the_quick_split_reads_the_same_words_as_the_careful_one(text):
    careful = [word for chunk in CHUNK.findall(text) for word in tokenizer._read_chunk(chunk)]
    assert tokenizer.words(text) == careful


@quick
@given(
    st.sampled_from([tokenizer, Tokenizer(["mr.", "mr", "a", "!", "?!", "you", "YOU", "", "é"])]),
    st.lists(any_text, max_size=5),
)
def test_a_large_batch_has_the_words_of_its_comments(reader, texts):
    tokens = reader.encode([*texts, " " * _BULK_CHARS])
    found = [tokens.spell(ids) for ids in np.split(tokens.ids, tokens.bounds[1:-1])]
    assert found == [*map(reader.words, texts), []]


def test_every_known_word_is_read_the_same_in_a_large_batch():
    texts = [f"{word} {word.upper()}? {word}s. {word[:-1]}" for word in tokenizer.vocabulary]
    tokens = tokenizer.encode(texts)
    assert tokens.spell(tokens.ids) == [word for text in texts for word in tokenizer.words(text)]


@quick
@given(st.lists(st.text("abcé😀", min_size=1), min_size=1))
def test_grams_of_a_word_do_not_depend_on_its_neighbours(words):
    together = hash_grams(words)
    alone = np.concatenate([hash_grams([word]).buckets for word in words])
    assert together.buckets.tolist() == alone.tolist()
    assert together.buckets.max() < GRAM_BUCKETS
    assert together.starts[-1] + together.counts[-1] == len(alone)


def test_gram_hashes_are_fixed_because_stored_models_rely_on_them():
    assert hash_grams(["ab", "c"]).buckets.tolist() == [1750, 4550, 18127, 25483, 29626, 24622]
