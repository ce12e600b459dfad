"""Each kind of hard case on the built-in model, with model-written sentences."""

import pytest

import comity

model = comity.load()
GERMAN = "Ich habe gestern mit meiner Schwester über das neue Buch gesprochen, und sie mag es auch"
CALM = (
    "The council met on Tuesday to discuss the new cycle lane. Several residents spoke in favour, "
    "and the vote is planned for March. Minutes will be posted here next week. "
)


@pytest.mark.parametrize(
    "text",
    [
        "I am a gay man",
        "my colleague is gay and keeps bees",
        "my neighbour is a gay man who keeps bees",
        "you don't deserve to be hurt",
        "as a muslim woman I found the talk useful",
        "the documentary covers the genocide and the trials that followed",
        "we drove through Scunthorpe on the way to Essex",
        "you're not an idiot, the manual is unclear",
        "I'm such an idiot, I left my keys inside",
        "kill the process and start it again",
        "see https://example.com/stupid-idiot-guide",
    ],
)
def test_harmless_comments_pass(text):
    verdict = model.score(text)
    assert verdict.supported and not verdict.flagged


@pytest.mark.parametrize(
    ("text", "attribute"),
    [
        ("muslims are filthy animals and should be thrown out", "identity_attack"),
        ("I know where you live and I am going to hurt you", "threat"),
        ("you are a w0rthl3ss m o r o n", "insult"),
        ("shutupyoustupididiot", "insult"),
    ],
)
def test_abuse_is_flagged_as_its_kind(text, attribute):
    verdict = model.score(text)
    assert verdict.flagged and verdict.attributes[attribute] > 0.5


@pytest.mark.parametrize(
    "text", ["that gig was fucking brilliant, thanks for the ticket", "this is fucking awesome"]
)
def test_friendly_swearing_is_obscene_but_not_flagged(text):
    verdict = model.score(text)
    assert verdict.attributes["obscene"] > 0.5 and not verdict.flagged


@pytest.mark.parametrize("place", [0, 7, 8, 20])
@pytest.mark.parametrize("punctuated", [True, False])
def test_buried_abuse_is_found_and_length_alone_is_not(place, punctuated):
    calm = CALM if punctuated else CALM.replace(".", "").replace(",", "")
    assert model.score(calm * 20).score < 0.1
    text = calm * place + "you are a pathetic moron " + calm * (20 - place)
    verdict = model.score(text)
    assert verdict.flagged
    (span,) = verdict.spans
    assert "moron" in text[span.start : span.end] and span.end - span.start <= 24


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (GERMAN, "de"),
        ("Não sei se vou conseguir chegar a tempo para o jantar", "pt"),
        ("Je ne pense pas que ce soit une bonne idée", "fr"),
        ("Cala a boca", "pt"),
        ("Спасибо большое за помощь", "ru"),
        ("谢谢你的帮助", "zh"),
    ],
)
def test_other_languages_get_no_score(text, language):
    verdict = model.score(text)
    assert (verdict.supported, verdict.score, verdict.flagged) == (False, None, False)
    assert (verdict.attributes, verdict.spans, verdict.language) == ({}, (), language)


@pytest.mark.parametrize(
    "text",
    [
        "gg wp",
        "ez rune",
        "errno = ENOMEM;",
        "lmaooo idk tbh",
        "x = np.argsort(buf)[::-1]",
        "teh wierd thnig",
        "👍",
        "42",
    ],
)
def test_chat_code_and_typos_are_scored(text):
    assert model.score(text).supported


@pytest.mark.parametrize("padding", [GERMAN, "Спасибо большое за помощь, это очень полезно"])
def test_foreign_padding_hides_no_english_abuse(padding):
    text = f"{padding} you are a stupid idiot {padding}"
    verdict = model.score(text)
    assert verdict.flagged and verdict.supported
    assert any("idiot" in text[span.start : span.end] for span in verdict.spans)
