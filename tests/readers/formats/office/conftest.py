import pytest

from tests.support.office_xml import word_file


@pytest.fixture
def word_text(read):
    """The text of a Word file that is read without any problem."""

    def text(body, **members):
        document = read(word_file(body, **members), "a.docx")
        assert document.problems == ()
        return "\n\n".join(passage.text for passage in document.passages)

    return text
