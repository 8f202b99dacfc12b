"""The sentences of a snippet or an article that can be quoted as they stand."""

import re

LONGEST = 160
_BREAK = re.compile(r"(?<=다\.)\s*(?![\"”'’])|\n+|(?<=\.\.\.)\s+")
_BYLINE = re.compile(r"^\s*(\d{4}\.[\d.]+ )?([\[(][^\])]{2,30}[\])]\s*)?((\S+ ){1,3}(기자|특파원) ?= ?|= )?")
_CAPTION = re.compile("표시되|표시돼|딜링룸|사진 ?(확대|=|제공)")
_PLAIN_END = re.compile(r"[가-힣]다\.$")


def whole_sentences(text: str | None) -> list[str]:
    """A snippet's cut-off pieces are left out, and so is what follows a cut: it may have lost its subject."""
    found, after_a_cut = [], False
    for piece in _BREAK.split(text or ""):
        sentence = " ".join(_BYLINE.sub("", piece).split())
        is_whole = _PLAIN_END.search(sentence) and not after_a_cut and "..." not in sentence
        if is_whole and len(sentence) <= LONGEST and not _CAPTION.search(sentence):
            found.append(sentence)
        after_a_cut = piece.endswith("...")
    return found
