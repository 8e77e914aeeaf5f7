from specs.schemas import FOLDER, schemas


def test_the_published_schemas_are_those_of_the_models():
    published = {path.name: path.read_text() for path in FOLDER.iterdir()}

    assert published == schemas(), "run: uv run python specs/schemas.py"
