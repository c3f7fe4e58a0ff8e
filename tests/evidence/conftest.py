import pytest

from tests.evidence.project import CITED, CLIENT, Project


@pytest.fixture
def code(repo):
    """A repository with a committed source file, and no claims."""
    repo.write("src/client.py", CLIENT)
    repo.save("Add the client")
    return Project(repo.path)


@pytest.fixture
def cited(code):
    """The same, with one committed claim that cites three lines of the file."""
    code.record(CITED)
    return code
