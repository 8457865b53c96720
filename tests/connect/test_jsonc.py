import json

from hypothesis import given
from hypothesis import strategies as st

from remembrancer.connect import jsonc
from tests.support.connecting import is_subsequence

_TEXTS = st.text('ab"\\/*,}]: é\n', max_size=6)
_VALUES = st.recursive(
    _TEXTS | st.integers() | st.none(), lambda inner: st.lists(inner) | st.dictionaries(_TEXTS, inner), max_leaves=8
)


@given(
    st.dictionaries(_TEXTS, _VALUES, max_size=4), _VALUES, st.sampled_from(["", ' // "a", }', " /* , */"]), st.data()
)
def test_any_json_with_comments_can_gain_and_lose_a_value(document, value, comment, data):
    text = json.dumps(document, indent=data.draw(st.sampled_from([None, 2, "\t"])))
    if document and data.draw(st.booleans()):
        text = text[:-1].rstrip() + ",\n}"
    text = text.replace("\n", f"{comment}\n")
    added = jsonc.put(text, ["new", "inner"], value)
    assert jsonc.parse(added) == document | {"new": {"inner": value}} and is_subsequence(text, added)
    key = data.draw(st.sampled_from([*document, "new"]))
    assert jsonc.parse(jsonc.drop(added, [key])) == {k: v for k, v in jsonc.parse(added).items() if k != key}
