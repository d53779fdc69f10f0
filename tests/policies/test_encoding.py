import pytest

from gatewright.policies import NotTextError, encoding_of, read_text

TEXT = "a: caf\u00e9\r\nb: \U0001f600\rc\n"


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["unmarked", "marked"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_file_is_read_and_saved_again_byte_for_byte(codec, mark):
    content = (mark + TEXT).encode(codec)
    encoding = encoding_of(content)

    assert read_text(content) == "a: caf\u00e9\nb: \U0001f600\nc\n"
    assert encoding.encode(encoding.decode(content)) == content


@pytest.mark.parametrize(
    "content",
    ["a\r\ncaf\u00e9".encode("cp1252"), b"a\nb\0", "a\nb".encode("utf-16")[:-1]],
    ids=["8-bit", "binary", "cut short"],
)
def test_what_is_not_text_is_refused_at_its_line(content):
    with pytest.raises(NotTextError, match="Save the file as UTF-8") as raised:
        read_text(content)

    assert raised.value.line == 2
